#include "base/dictionary.h"
#include "index/refresh/homes.h"

/* Adds the sizes of their extents to *bytes. */
static pfw_status drop_named(pfw_sidecar *sidecar, uint64_t *bytes, pfw_error *error)
{
    const pfw_home *home = sidecar->home;
    pfw_dictionary named = {0};
    pfw_status status = PFW_OK;
    size_t count = 0;

    for (size_t at = 0; at < home->files.count && status == PFW_OK; at++) {
        if (pfw_dictionary_add(&named, pfw_bytes_of(home->files.items[at].name)) == PFW_NO_ID)
            status = pfw_fail_memory(error);
    }
    for (size_t at = 0; at < sidecar->slots.count; at++) {
        const pfw_trace_record *record = &sidecar->slots.items[at].record;

        if (pfw_dictionary_find(&named, pfw_bytes_of(record->name)) == PFW_NO_ID) {
            sidecar->slots.items[count++] = sidecar->slots.items[at];
            continue;
        }
        for (size_t extent = 0; extent < record->extent_count; extent++)
            *bytes += record->extents[extent].length;
    }
    sidecar->slots.count = count;
    pfw_dictionary_free(&named);
    return status;
}

/* Named files leave their folder's other entries alone. PFW_END if there are none to leave. */
static pfw_status clean_named(pfw_sidecar *sidecar, uint64_t *removed_bytes, pfw_error *error)
{
    const pfw_shelf *shelf = &sidecar->shelves[sidecar->site];
    pfw_status status = pfw_sidecar_load_site(sidecar, sidecar->site, error);
    uint64_t bytes = 0;

    if (status != PFW_OK)
        return status == PFW_SYSTEM ? PFW_OK : status; /* an unreadable index is not this user's */
    PFW_TRY(pfw_sidecar_adopt(sidecar, shelf, PFW_SLOT_ASIDE, error));
    PFW_TRY(drop_named(sidecar, &bytes, error));
    if (!sidecar->slots.count)
        return PFW_END;
    if (sidecar->slots.count == shelf->catalog.record_count)
        return PFW_OK;

    sidecar->is_whole = false;
    PFW_TRY(pfw_sidecar_rewrite(sidecar, error));
    *removed_bytes += bytes;
    return PFW_OK;
}

static pfw_status clean_site(pfw_sidecar *sidecar, pfw_site site, uint64_t *removed_bytes,
                             pfw_error *error)
{
    sidecar->site = site;

    pfw_status status =
        sidecar->home->is_whole ? PFW_END : clean_named(sidecar, removed_bytes, error);
    return status == PFW_END ? pfw_store_remove(&sidecar->store, site, removed_bytes, error)
                             : status;
}

pfw_status pfw_index_clean(const char *const *paths, size_t path_count,
                           const pfw_run_options *options, uint64_t *removed_bytes,
                           pfw_error *error)
{
    pfw_index index;
    pfw_status status = pfw_index_find_homes(&index, paths, path_count, options, error);

    *removed_bytes = 0;
    for (size_t at = 0; status == PFW_OK && at < index.homes->count; at++) {
        pfw_sidecar *sidecar = &index.homes->sidecars[at];

        /* The user's own goes first, since the other may not be theirs to remove. */
        status = clean_site(sidecar, PFW_SITE_APART, removed_bytes, error);
        if (status == PFW_OK && !sidecar->store.index_dir)
            status = clean_site(sidecar, PFW_SITE_BESIDE, removed_bytes, error);
    }
    pfw_index_close(&index);
    return status;
}
