#include "base/clock.h"
#include "index/refresh/team.h"

enum {
    SCRATCH_MEMORY_BYTES = 64 << 20
};

static bool copy_paths(struct pfw_index_homes *homes, const char *const *paths, size_t path_count)
{
    homes->paths = (const char **)pfw_arena_array(&homes->storage, path_count, sizeof *paths);
    for (; homes->paths && homes->path_count < path_count; homes->path_count++) {
        const char *copy = pfw_arena_copy(&homes->storage, pfw_bytes_of(paths[homes->path_count]));

        if (!copy)
            return false;
        homes->paths[homes->path_count] = copy;
    }
    return homes->paths;
}

pfw_status pfw_index_find_homes(pfw_index *index, const char *const *paths, size_t path_count,
                                const pfw_run_options *options, pfw_error *error)
{
    struct pfw_index_homes *homes = calloc(1, sizeof *homes);

    *index = (pfw_index){.homes = homes};
    if (!homes || !copy_paths(homes, paths, path_count))
        return pfw_fail_memory(error);
    homes->options = options;
    homes->listed_ns = pfw_wall_clock_ns();
    PFW_TRY(pfw_listing_open(&index->listing, homes->paths, path_count, error));

    size_t count = index->listing.homes.count;
    homes->sidecars = pfw_arena_array(&homes->storage, count, sizeof *homes->sidecars);
    if (!homes->sidecars)
        return pfw_fail_memory(error);
    for (; homes->count < count; homes->count++)
        homes->sidecars[homes->count] =
            pfw_sidecar_of(&index->listing.homes.items[homes->count], options);
    return PFW_OK;
}

void pfw_index_close(pfw_index *index)
{
    if (index->homes) {
        for (size_t at = 0; at < index->homes->count; at++)
            pfw_sidecar_close(&index->homes->sidecars[at]);
        pfw_arena_free(&index->homes->storage);
        free(index->homes);
    }
    pfw_listing_close(&index->listing);
    free(index->traces.items);
    pfw_buffer_free(&index->overview_bytes);
    *index = (pfw_index){0};
}

/* The newest catalog, if it can stand for the listing of the whole run. */
static const pfw_shelf *find_shelf_to_trust(const struct pfw_index_homes *homes)
{
    const pfw_sidecar *sidecar = &homes->sidecars[0];
    const pfw_shelf *newest = pfw_sidecar_shelf(sidecar);
    const pfw_shelf *beside = &sidecar->shelves[PFW_SITE_BESIDE];

    if (homes->count > 1 || sidecar->has_named_files || homes->options->force)
        return NULL;
    if (beside->snapshot.segments.count && pfw_stamp_of(&beside->snapshot.status).modified_ns >
                                               pfw_stamp_of(&newest->snapshot.status).modified_ns)
        newest = beside;
    return newest->catalog.is_whole ? newest : NULL;
}

static uint64_t find_twin_key(const void *context, size_t home, const char *name)
{
    const struct pfw_index_homes *homes = context;
    const pfw_trace_record *record =
        pfw_catalog_find(&pfw_sidecar_shelf(&homes->sidecars[home])->catalog, name);

    return record ? record->twin_key : 0;
}

pfw_status pfw_index_survey(pfw_index *index, pfw_trust trust, pfw_error *error)
{
    struct pfw_index_homes *homes = index->homes;

    for (size_t at = 0; at < homes->count && !homes->options->no_index; at++)
        PFW_TRY(pfw_sidecar_load(&homes->sidecars[at], error));
    if (trust == PFW_TRUST_NAMES && (homes->sidecars[0].trusted = find_shelf_to_trust(homes)))
        return PFW_OK;

    bool trusts_stamps = trust != PFW_TRUST_NOTHING && !homes->options->force;
    pfw_twin_cache twins = {trusts_stamps ? find_twin_key : NULL, homes, homes->listed_ns};

    PFW_TRY(pfw_listing_search(&index->listing, homes->options, &twins, error));
    for (size_t at = 0; at < homes->count; at++) {
        PFW_TRY(pfw_sidecar_plan(&homes->sidecars[at], trust, error));
        PFW_TRY(pfw_sidecar_check(&homes->sidecars[at], homes->listed_ns, error));
    }
    return PFW_OK;
}

void pfw_index_start_meter(const pfw_index *index, pfw_meter *meter)
{
    uint64_t total_bytes = 0;

    for (size_t at = 0; at < index->homes->count; at++)
        total_bytes += pfw_sidecar_pending_bytes(&index->homes->sidecars[at]);
    pfw_meter_start(meter, index->homes->options, total_bytes);
}

static pfw_status update_slots(pfw_index *index, bool is_alone, pfw_error *error)
{
    struct pfw_index_homes *homes = index->homes;
    pfw_meter meter;

    pfw_index_start_meter(index, &meter);
    if (is_alone)
        meter.options.peers = NULL;
    for (size_t at = 0; at < homes->count; at++) {
        if (!homes->sidecars[at].trusted)
            PFW_TRY(pfw_sidecar_update(&homes->sidecars[at], &meter,
                                       SCRATCH_MEMORY_BYTES / homes->count, error));
    }
    return pfw_index_gather(index, error);
}

static pfw_status update(pfw_index *index, pfw_error *error)
{
    PFW_TRY(update_slots(index, false, error));
    if (!index->overview.has_wrong_units || index->homes->sidecars[0].trusted)
        return PFW_OK;
    PFW_TRY(pfw_index_correct_units(index, error));
    return update_slots(index, true, error); /* units do not travel to peers */
}

static pfw_status open_trusting(pfw_index *index, const char *const *paths, size_t path_count,
                                const pfw_run_options *options, pfw_trust trust, pfw_error *error)
{
    PFW_TRY(pfw_index_find_homes(index, paths, path_count, options, error));
    PFW_TRY(pfw_index_survey(index, trust, error));
    return update(index, error);
}

pfw_status pfw_index_open(pfw_index *index, const char *const *paths, size_t path_count,
                          const pfw_run_options *options, pfw_error *error)
{
    if (options->peers && options->peers->rank)
        return pfw_team_join(index, options, error);
    return open_trusting(index, paths, path_count, options,
                         options->no_refresh ? PFW_TRUST_NAMES : PFW_TRUST_STAMPS, error);
}

/* A stamp has just proved wrong, or may have, so only bytes are believed. */
static pfw_status look_again(pfw_index *index, pfw_error *error)
{
    const struct pfw_index_homes *homes = index->homes;
    pfw_index fresh;
    pfw_status status = open_trusting(&fresh, homes->paths, homes->path_count, homes->options,
                                      PFW_TRUST_NOTHING, error);

    pfw_index_close(status == PFW_OK ? index : &fresh);
    if (status == PFW_OK)
        *index = fresh;
    return status;
}

static pfw_status discard_damaged(struct pfw_index_homes *homes, pfw_error *error)
{
    bool has_found = false;

    for (pfw_sidecar *sidecar = homes->sidecars; sidecar < homes->sidecars + homes->count;
         sidecar++) {
        if (sidecar->trusted)
            PFW_TRY(pfw_sidecar_adopt(sidecar, sidecar->trusted, PFW_SLOT_READY, error));

        pfw_status status = pfw_sidecar_audit(sidecar, false, &(pfw_index_state){0}, error);
        if (status != PFW_OK && status != PFW_DAMAGED)
            return status;
        has_found |= status == PFW_DAMAGED;
    }

    /* Damage that passes every checksum could be anywhere. */
    for (size_t at = 0; at < homes->count && !has_found; at++)
        pfw_sidecar_discard(&homes->sidecars[at]);
    return PFW_OK;
}

pfw_status pfw_index_recover(pfw_index *index, pfw_status cause, pfw_error *error)
{
    index->sharing = PFW_NOT_YET_SHARED;
    if (cause == PFW_CHANGED || index->has_failed)
        return look_again(index, error);

    pfw_notice(index->homes->options, "%s; rebuilding the index", error->message);

    pfw_status status = discard_damaged(index->homes, error);
    if (status == PFW_OK)
        status = update(index, error);
    if (status != PFW_OK)
        index->traces.count = 0; /* they point at slots, which have moved */
    index->has_failed = status != PFW_OK;
    return status;
}
