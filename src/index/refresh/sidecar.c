#include "index/refresh/sidecar.h"

#include "index/format/audit.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

pfw_sidecar pfw_sidecar_of(const pfw_home *home, const pfw_run_options *options)
{
    pfw_store store = pfw_store_of(home->folder, options->index_dir);

    return (pfw_sidecar){.home = home,
                         .options = options,
                         .has_named_files = home->files.count > 0,
                         .store = store,
                         .site = store.index_dir ? PFW_SITE_APART : PFW_SITE_BESIDE};
}

void pfw_sidecar_close(pfw_sidecar *sidecar)
{
    for (pfw_site site = 0; site < PFW_SITE_COUNT; site++) {
        free((void *)sidecar->shelves[site].snapshot.segments.items);
        pfw_catalog_free(&sidecar->shelves[site].catalog);
    }
    pfw_store_close(&sidecar->store);
    free(sidecar->slots.items);
    free((void *)sidecar->gone.items);
    pfw_arena_free(&sidecar->storage);
}

const char *pfw_trace_path_of(const pfw_home *home, const char *name, pfw_trace_path *path)
{
    snprintf(path->text, sizeof path->text, "%s%s", home->prefix, name);
    return path->text;
}

void pfw_notice(const pfw_run_options *options, const char *format, ...)
{
    pfw_error line;
    va_list arguments;

    if (!options->notice)
        return;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    options->notice(options->context, line.message);
}

pfw_status pfw_sidecar_load_site(pfw_sidecar *sidecar, pfw_site site, pfw_error *error)
{
    pfw_shelf *shelf = &sidecar->shelves[site];
    pfw_status status = pfw_store_load(&sidecar->store, site, &shelf->snapshot, error);

    if (status == PFW_OK)
        status = pfw_catalog_read(&shelf->catalog, &shelf->snapshot, error);
    if (status == PFW_OK)
        return PFW_OK;

    shelf->snapshot.segments.count = 0;
    pfw_catalog_free(&shelf->catalog);
    if (status != PFW_DAMAGED)
        return status == PFW_END ? PFW_OK : status;
    sidecar->damage = pfw_arena_copy(&sidecar->storage, pfw_bytes_of(error->message));
    return sidecar->damage ? PFW_OK : pfw_fail_memory(error);
}

/* Private files in another user's folder would shut that user out of the index. */
static bool may_write_beside(const pfw_sidecar *sidecar)
{
    const pfw_snapshot *snapshot = &sidecar->shelves[PFW_SITE_BESIDE].snapshot;
    bool is_foreign = snapshot->folder.st_mode && snapshot->folder.st_uid != geteuid();

    return (!is_foreign || sidecar->options->share || pfw_snapshot_is_shared(snapshot)) &&
           pfw_store_can_write_beside(&sidecar->store);
}

pfw_status pfw_sidecar_load(pfw_sidecar *sidecar, pfw_error *error)
{
    pfw_status status = PFW_OK;

    if (sidecar->site == PFW_SITE_BESIDE) {
        status = pfw_sidecar_load_site(sidecar, PFW_SITE_BESIDE, error);
        if (status == PFW_SYSTEM || (status == PFW_OK && !may_write_beside(sidecar)))
            sidecar->site = PFW_SITE_APART;
    }
    if (sidecar->site == PFW_SITE_APART)
        status = pfw_sidecar_load_site(sidecar, PFW_SITE_APART, error);
    return status == PFW_SYSTEM ? PFW_OK : status; /* it shows again if there is a need to write */
}

const pfw_shelf *pfw_sidecar_shelf(const pfw_sidecar *sidecar)
{
    const pfw_shelf *own = &sidecar->shelves[sidecar->site];

    return own->snapshot.segments.count ? own : &sidecar->shelves[PFW_SITE_BESIDE];
}

pfw_status pfw_sidecar_adopt(pfw_sidecar *sidecar, const pfw_shelf *shelf, pfw_slot_state state,
                             pfw_error *error)
{
    const pfw_catalog *catalog = &shelf->catalog;

    if (!PFW_RESERVE(sidecar->slots, catalog->record_count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < catalog->record_count; at++)
        sidecar->slots.items[at] = (pfw_slot){.record = catalog->records[at], .state = state};
    sidecar->slots.count = catalog->record_count;
    sidecar->is_whole = catalog->is_whole;
    sidecar->trusted = NULL;
    return PFW_OK;
}

/* False if the slot is to go. */
static bool take_extents_away(pfw_sidecar *sidecar, pfw_slot *slot)
{
    sidecar->is_dirty = true;
    if (slot->state == PFW_SLOT_ASIDE) {
        sidecar->is_whole = false;
        return false;
    }
    slot->state = PFW_SLOT_NEW;
    slot->record.extent_count = 0;
    return true;
}

static pfw_status audit_record(const pfw_trace_record *record, bool is_quick,
                               pfw_index_state *sizes, pfw_error *error)
{
    for (size_t at = 0; at < record->extent_count; at++)
        PFW_TRY(pfw_extent_audit(&record->extents[at], is_quick, sizes, error));
    return PFW_OK;
}

pfw_status pfw_sidecar_audit(pfw_sidecar *sidecar, bool is_quick, pfw_index_state *sizes,
                             pfw_error *error)
{
    pfw_status result = PFW_OK;
    pfw_error found;
    size_t count = 0;

    for (size_t at = 0; at < sidecar->slots.count; at++) {
        pfw_slot *slot = &sidecar->slots.items[at];
        pfw_index_state *total = slot->state == PFW_SLOT_READY ? sizes : &(pfw_index_state){0};
        pfw_status status = audit_record(&slot->record, is_quick, total, &found);

        if (status != PFW_OK && (result == PFW_OK || status != PFW_DAMAGED)) {
            result = status;
            *error = found;
        }
        if (status != PFW_DAMAGED || take_extents_away(sidecar, slot))
            sidecar->slots.items[count++] = *slot;
    }
    sidecar->slots.count = count;
    return result;
}

void pfw_sidecar_discard(pfw_sidecar *sidecar)
{
    size_t count = 0;

    for (size_t at = 0; at < sidecar->slots.count; at++) {
        pfw_slot *slot = &sidecar->slots.items[at];

        if (!slot->record.extent_count || take_extents_away(sidecar, slot))
            sidecar->slots.items[count++] = *slot;
    }
    sidecar->slots.count = count;
}
