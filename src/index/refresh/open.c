/* Opens the index of a run, and recovers it. */
#include "base/clock.h"
#include "index/refresh/convert.h"
#include "index/refresh/distributed.h"

enum {
    SCRATCH_MEMORY_BYTES = 64 << 20
};

static bool copy_paths(struct pfw_index_folders *folders, const char *const *paths,
                       size_t path_count)
{
    folders->paths = (const char **)pfw_arena_array(&folders->storage, path_count, sizeof *paths);
    for (; folders->paths && folders->path_count < path_count; folders->path_count++) {
        const char *copy =
            pfw_arena_copy(&folders->storage, pfw_bytes_of(paths[folders->path_count]));

        if (!copy)
            return false;
        folders->paths[folders->path_count] = copy;
    }
    return folders->paths;
}

pfw_status pfw_index_find_folders(pfw_index *index, const char *const *paths, size_t path_count,
                                  const pfw_run_options *options, pfw_error *error)
{
    struct pfw_index_folders *folders = calloc(1, sizeof *folders);

    *index = (pfw_index){.folders = folders};
    if (!folders || !copy_paths(folders, paths, path_count))
        return pfw_fail_memory(error);
    folders->options = options;
    folders->listed_ns = pfw_wall_clock_ns();
    PFW_TRY(pfw_listing_open(&index->listing, folders->paths, path_count, error));

    size_t count = index->listing.folders.count;
    folders->indexes = pfw_arena_array(&folders->storage, count, sizeof *folders->indexes);
    if (!folders->indexes)
        return pfw_fail_memory(error);
    for (; folders->count < count; folders->count++)
        folders->indexes[folders->count] =
            pfw_folder_index_of(&index->listing.folders.items[folders->count], options);
    return PFW_OK;
}

void pfw_index_close(pfw_index *index)
{
    if (index->folders) {
        for (size_t at = 0; at < index->folders->count; at++)
            pfw_folder_index_close(&index->folders->indexes[at]);
        pfw_arena_free(&index->folders->storage);
        pfw_arena_free(&index->folders->overviews);
        pfw_dictionary_free(&index->folders->left_out_exports);
        pfw_dictionary_free(&index->folders->kept_exports);
        free(index->folders);
    }
    pfw_listing_close(&index->listing);
    free(index->traces.items);
    free(index->tails);

    *index = (pfw_index){0};
}

static bool may_skip_listing(const struct pfw_index_folders *folders, pfw_trust trust)
{
    return trust == PFW_TRUST_NAMES && folders->count == 1 &&
           !folders->indexes[0].has_named_files && !folders->options->force;
}

static int64_t published_ns(const pfw_loaded_index *loaded)
{
    return pfw_snapshot_exists(&loaded->snapshot)
               ? pfw_stamp_of(&loaded->snapshot.status).modified_ns
               : INT64_MIN;
}

/* The newest index, if its catalog can stand for the listing. One with wrong units is from a build
 * that ended before it had corrected them. */
static pfw_loaded_index *find_index_to_trust(pfw_folder_index *folder_index)
{
    pfw_loaded_index *own = &folder_index->loaded[folder_index->location];
    pfw_loaded_index *beside = &folder_index->loaded[PFW_LOCATION_BESIDE];
    pfw_loaded_index *newest = published_ns(beside) > published_ns(own) ? beside : own;
    const pfw_catalog *catalog = &newest->catalog;
    pfw_overview overview;

    return catalog->is_whole &&
                   pfw_overview_get(catalog->overview, catalog->record_count, &overview) &&
                   !overview.has_wrong_units
               ? newest
               : NULL;
}

static uint64_t find_twin_key(const void *context, size_t folder, const char *name)
{
    const struct pfw_index_folders *folders = context;
    const pfw_catalog *catalog = &pfw_folder_index_current(&folders->indexes[folder])->catalog;
    const pfw_trace_record *record =
        pfw_records_find(catalog->records, catalog->record_count, sizeof *record, name);

    return record ? record->twin_key : 0;
}

/* Conversion changes the trace folders, so their indexes are loaded again. */
static pfw_status convert(pfw_index *index, pfw_error *error)
{
    struct pfw_index_folders *folders = index->folders;
    const pfw_listing *listing = &index->listing;
    bool has_converted = false;

    PFW_TRY(pfw_listing_convert(&index->listing, folders->options, folders->conversion,
                                &has_converted, error));
    if (!has_converted)
        return PFW_OK;

    pfw_folder_index *indexes =
        pfw_arena_array(&folders->storage, listing->folders.count, sizeof *indexes);
    if (!indexes)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < listing->folders.count; at++)
        indexes[at] = pfw_folder_index_of(&listing->folders.items[at], folders->options);
    for (size_t at = 0; at < folders->count; at++) {
        indexes[at].has_named_files = folders->indexes[at].has_named_files;
        pfw_folder_index_close(&folders->indexes[at]);
    }
    folders->indexes = indexes;
    folders->count = listing->folders.count;

    for (size_t at = 0; at < folders->count && !folders->options->no_index; at++)
        PFW_TRY(pfw_folder_index_load(&indexes[at], false, error));
    return PFW_OK;
}

pfw_status pfw_index_finish_listing(pfw_listing *listing, const pfw_run_options *options,
                                    const pfw_twin_cache *twins, pfw_error *error)
{
    pfw_status status = pfw_listing_finish(listing, options, twins, error);
    bool is_empty = status == PFW_BAD_INPUT;

    for (size_t at = 0; at < listing->folders.count; at++)
        is_empty &= !listing->folders.items[at].files.count;
    return is_empty && options->may_be_empty ? PFW_OK : status;
}

pfw_status pfw_index_compare(pfw_index *index, pfw_trust trust, pfw_error *error)
{
    struct pfw_index_folders *folders = index->folders;
    bool is_lazy = may_skip_listing(folders, trust);

    for (size_t at = 0; at < folders->count && !folders->options->no_index; at++)
        PFW_TRY(pfw_folder_index_load(&folders->indexes[at], is_lazy, error));
    if (is_lazy && (folders->indexes[0].trusted = find_index_to_trust(&folders->indexes[0])))
        return PFW_OK;
    if (is_lazy)
        PFW_TRY(pfw_folder_index_load_pages(&folders->indexes[0], error));

    bool trusts_stamps = trust != PFW_TRUST_NOTHING && !folders->options->force;
    pfw_twin_cache twins = {trusts_stamps ? find_twin_key : NULL, folders, folders->listed_ns};

    PFW_TRY(pfw_listing_walk_folders(&index->listing, folders->options, error));
    /* A folder that waits for a job's traces may hold its other files. */
    if (!folders->options->may_be_empty || folders->indexes[0].has_named_files)
        PFW_TRY(convert(index, error));
    PFW_TRY(pfw_index_finish_listing(&index->listing, folders->options, &twins, error));
    for (size_t at = 0; at < folders->count; at++) {
        PFW_TRY(pfw_folder_index_plan(&folders->indexes[at], trust, error));
        PFW_TRY(pfw_folder_index_check(&folders->indexes[at], folders->listed_ns, error));
    }
    pfw_listing_trim(&index->listing);
    return PFW_OK;
}

void pfw_index_start_progress(const pfw_index *index, pfw_build_progress *progress)
{
    uint64_t total_bytes = 0;

    for (size_t at = 0; at < index->folders->count; at++)
        total_bytes += pfw_folder_index_pending_bytes(&index->folders->indexes[at]);
    pfw_build_progress_start(progress, index->folders->options, total_bytes);
}

static pfw_status update_entries(pfw_index *index, bool is_alone, pfw_error *error)
{
    struct pfw_index_folders *folders = index->folders;
    pfw_build_progress progress;

    pfw_index_start_progress(index, &progress);
    if (is_alone)
        progress.options.peers = NULL;
    for (size_t at = 0; at < folders->count; at++) {
        if (!folders->indexes[at].trusted)
            PFW_TRY(pfw_folder_index_update(&folders->indexes[at], &progress,
                                            SCRATCH_MEMORY_BYTES / folders->count, error));
    }
    return pfw_index_summarize(index, error);
}

static pfw_status update(pfw_index *index, pfw_error *error)
{
    PFW_TRY(update_entries(index, false, error));
    if (!index->overview.has_wrong_units)
        return PFW_OK;
    PFW_TRY(pfw_index_correct_units(index, error));
    return update_entries(index, true, error); /* units do not travel to peers */
}

static pfw_status open_trusting(pfw_index *index, const char *const *paths, size_t path_count,
                                const pfw_run_options *options, pfw_trust trust, pfw_error *error)
{
    PFW_TRY(pfw_index_find_folders(index, paths, path_count, options, error));
    index->folders->conversion = PFW_CONVERT_AND_STORE;
    PFW_TRY(pfw_index_compare(index, trust, error));
    return update(index, error);
}

pfw_status pfw_index_open(pfw_index *index, const char *const *paths, size_t path_count,
                          const pfw_run_options *options, pfw_error *error)
{
    if (options->peers && options->peers->rank)
        return pfw_index_receive(index, options, error);
    return open_trusting(index, paths, path_count, options,
                         options->no_refresh ? PFW_TRUST_NAMES : PFW_TRUST_STAMPS, error);
}

/* A stamp has just proved wrong, or may have, so only bytes are believed. */
static pfw_status look_again(pfw_index *index, pfw_error *error)
{
    const struct pfw_index_folders *folders = index->folders;
    pfw_index fresh;
    pfw_status status = open_trusting(&fresh, folders->paths, folders->path_count, folders->options,
                                      PFW_TRUST_NOTHING, error);

    fresh.keeps_origin = index->keeps_origin;
    fresh.origin_ns = index->origin_ns;
    if (fresh.keeps_origin)
        fresh.facts.origin_ns = fresh.origin_ns;
    pfw_index_close(status == PFW_OK ? index : &fresh);
    if (status == PFW_OK)
        *index = fresh;
    return status;
}

static pfw_status discard_damaged(pfw_index *index, pfw_error *error)
{
    struct pfw_index_folders *folders = index->folders;
    bool has_found = pfw_index_discard_sets(index, false);

    for (pfw_folder_index *folder_index = folders->indexes;
         folder_index < folders->indexes + folders->count; folder_index++) {
        if (folder_index->trusted)
            PFW_TRY(pfw_folder_index_adopt(folder_index, folder_index->trusted, PFW_ENTRY_READY,
                                           error));

        pfw_status status =
            pfw_folder_index_audit(folder_index, false, &(pfw_index_state){0}, error);
        if (status != PFW_OK && status != PFW_DAMAGED)
            return status;
        has_found |= status == PFW_DAMAGED;
    }

    if (has_found)
        return PFW_OK;

    /* Damage that passes every checksum could be anywhere. */
    pfw_index_discard_sets(index, true);
    for (size_t at = 0; at < folders->count; at++)
        pfw_folder_index_discard(&folders->indexes[at]);
    return PFW_OK;
}

/* Without the page, nothing says which traces it held. Loading the index again tells of the damage.
 */
static pfw_status recover_lost_page(pfw_index *index, pfw_error *error)
{
    pfw_run_facts before = index->facts;

    PFW_TRY(look_again(index, error));
    if (index->facts.files == before.files && index->facts.stored_bytes == before.stored_bytes &&
        index->facts.events == before.events)
        return PFW_OK;
    return pfw_fail(
        error, PFW_CHANGED,
        "the index was damaged, and the traces have changed since it was built; ask again");
}

pfw_status pfw_index_recover(pfw_index *index, pfw_status cause, pfw_error *error)
{
    if (index->reader)
        return cause;
    index->sharing = PFW_NOT_YET_SHARED;
    if (cause == PFW_CHANGED || index->has_failed || index->tails)
        return look_again(index, error);

    pfw_error cause_text = *error;
    pfw_status status = pfw_index_load_traces(index, 0, index->traces.count, error);
    if (status != PFW_OK)
        return status == PFW_DAMAGED ? recover_lost_page(index, error) : status;

    pfw_notice(index->folders->options, "%s; rebuilding the index", cause_text.message);
    index->page_count = 0;
    status = discard_damaged(index, error);
    if (status == PFW_OK)
        status = update(index, error);
    if (status != PFW_OK)
        index->traces.count = 0; /* they point at entries, which have moved */
    index->has_failed = status != PFW_OK;
    return status;
}
