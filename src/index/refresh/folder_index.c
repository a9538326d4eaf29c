#include "index/refresh/folder_index.h"

#include "index/format/audit.h"
#include "index/paths/dictionary.h"

#include <stdio.h>
#include <unistd.h>

pfw_folder_index pfw_folder_index_of(const pfw_trace_folder *folder, const pfw_run_options *options)
{
    pfw_store store = folder->converted ? pfw_store_of(folder->converted, NULL)
                                        : pfw_store_of(folder->path, options->index_dir);

    return (pfw_folder_index){.folder = folder,
                              .options = options,
                              .has_named_files = folder->files.count > 0,
                              .store = store,
                              .location =
                                  store.index_dir ? PFW_LOCATION_EXTERNAL : PFW_LOCATION_BESIDE};
}

void pfw_folder_index_close(pfw_folder_index *folder_index)
{
    for (pfw_location location = 0; location < PFW_LOCATION_COUNT; location++) {
        free((void *)folder_index->loaded[location].snapshot.segments.items);
        pfw_catalog_free(&folder_index->loaded[location].catalog);
    }
    pfw_store_close(&folder_index->store);
    free(folder_index->entries.items);
    free((void *)folder_index->gone.items);
    pfw_dictionary_free(&folder_index->name_sets);
    pfw_arena_free(&folder_index->storage);
}

const char *pfw_trace_path_of(const pfw_trace_folder *folder, const char *name,
                              pfw_trace_path *path)
{
    if (folder->converted && strcmp(name, ".") == 0) /* a CTF trace is a folder */
        snprintf(path->text, sizeof path->text, "%s", folder->path);
    else
        snprintf(path->text, sizeof path->text, "%s%s", folder->prefix, name);
    return path->text;
}

/* Empties an index whose loading has failed. Only its being unreadable is a failure still. */
static pfw_status unload(pfw_folder_index *folder_index, pfw_loaded_index *loaded,
                         pfw_status status, pfw_error *error)
{
    if (status == PFW_DAMAGED)
        folder_index->is_older = loaded->snapshot.is_older;
    pfw_snapshot_clear(&loaded->snapshot);
    pfw_catalog_free(&loaded->catalog);
    if (status != PFW_DAMAGED)
        return status == PFW_END ? PFW_OK : status;
    folder_index->damage = pfw_arena_copy(&folder_index->storage, pfw_bytes_of(error->message));
    return folder_index->damage ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_folder_index_load_location(pfw_folder_index *folder_index, pfw_location location,
                                          bool is_lazy, pfw_error *error)
{
    pfw_loaded_index *loaded = &folder_index->loaded[location];
    pfw_status status = pfw_store_load(&folder_index->store, location, &loaded->snapshot, error);

    if (status == PFW_OK)
        status = pfw_catalog_open(&loaded->catalog, &loaded->snapshot, error);
    if (status == PFW_OK && !is_lazy)
        status = pfw_catalog_load_all(&loaded->catalog, &loaded->snapshot, error);
    return status == PFW_OK ? PFW_OK : unload(folder_index, loaded, status, error);
}

pfw_status pfw_folder_index_load_pages(pfw_folder_index *folder_index, pfw_error *error)
{
    for (pfw_location location = 0; location < PFW_LOCATION_COUNT; location++) {
        pfw_loaded_index *loaded = &folder_index->loaded[location];
        pfw_status status = pfw_catalog_load_all(&loaded->catalog, &loaded->snapshot, error);

        if (status != PFW_OK)
            PFW_TRY(unload(folder_index, loaded, status, error));
    }
    return PFW_OK;
}

/* Private files in another user's folder would shut that user out of the index. */
static bool may_write_beside(const pfw_folder_index *folder_index)
{
    const pfw_snapshot *snapshot = &folder_index->loaded[PFW_LOCATION_BESIDE].snapshot;
    bool is_foreign = snapshot->folder.st_mode && snapshot->folder.st_uid != geteuid();

    return (!is_foreign || folder_index->options->share || pfw_snapshot_is_shared(snapshot)) &&
           pfw_store_can_write_beside(&folder_index->store);
}

pfw_status pfw_folder_index_load(pfw_folder_index *folder_index, bool is_lazy, pfw_error *error)
{
    pfw_status status = PFW_OK;

    if (folder_index->location == PFW_LOCATION_BESIDE) {
        status = pfw_folder_index_load_location(folder_index, PFW_LOCATION_BESIDE, is_lazy, error);
        if (status == PFW_SYSTEM || (status == PFW_OK && !may_write_beside(folder_index)))
            folder_index->location = PFW_LOCATION_EXTERNAL;
    }
    if (folder_index->location == PFW_LOCATION_EXTERNAL)
        status =
            pfw_folder_index_load_location(folder_index, PFW_LOCATION_EXTERNAL, is_lazy, error);
    return status == PFW_SYSTEM ? PFW_OK : status; /* it shows again if there is a need to write */
}

const pfw_loaded_index *pfw_folder_index_current(const pfw_folder_index *folder_index)
{
    const pfw_loaded_index *own = &folder_index->loaded[folder_index->location];

    return pfw_snapshot_exists(&own->snapshot) ? own : &folder_index->loaded[PFW_LOCATION_BESIDE];
}

pfw_status pfw_folder_index_adopt(pfw_folder_index *folder_index, const pfw_loaded_index *loaded,
                                  pfw_trace_entry_state state, pfw_error *error)
{
    const pfw_catalog *catalog = &loaded->catalog;

    if (!PFW_RESERVE(folder_index->entries, catalog->record_count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < catalog->record_count; at++)
        folder_index->entries.items[at] =
            (pfw_trace_entry){.record = catalog->records[at], .state = state};
    folder_index->entries.count = catalog->record_count;
    folder_index->is_whole = catalog->is_whole;
    folder_index->trusted = NULL;
    return PFW_OK;
}

/* False if the entry is to go. */
static bool take_extents_away(pfw_folder_index *folder_index, pfw_trace_entry *entry)
{
    folder_index->is_dirty = true;
    if (entry->state == PFW_ENTRY_EXCLUDED) {
        folder_index->is_whole = false;
        return false;
    }
    entry->state = PFW_ENTRY_NEW;
    entry->record.extent_count = 0;
    return true;
}

static pfw_status audit_record(const pfw_trace_record *record, bool is_quick,
                               pfw_index_state *sizes, pfw_error *error)
{
    for (size_t at = 0; at < record->extent_count; at++)
        PFW_TRY(pfw_extent_audit(&record->extents[at], is_quick, sizes, error));
    return PFW_OK;
}

pfw_status pfw_folder_index_audit(pfw_folder_index *folder_index, bool is_quick,
                                  pfw_index_state *sizes, pfw_error *error)
{
    pfw_status result = pfw_path_dictionary_audit(&pfw_folder_index_current(folder_index)->snapshot,
                                                  is_quick, &sizes->name_bytes, error);
    pfw_error found;
    size_t count = 0;

    if (result == PFW_DAMAGED)
        pfw_folder_index_drop_paths(folder_index);
    for (size_t at = 0; at < folder_index->entries.count; at++) {
        pfw_trace_entry *entry = &folder_index->entries.items[at];
        pfw_index_state *total = entry->state == PFW_ENTRY_READY ? sizes : &(pfw_index_state){0};
        pfw_status status = audit_record(&entry->record, is_quick, total, &found);

        if (status != PFW_OK && (result == PFW_OK || status != PFW_DAMAGED)) {
            result = status;
            *error = found;
        }
        if (status != PFW_DAMAGED || take_extents_away(folder_index, entry))
            folder_index->entries.items[count++] = *entry;
    }
    folder_index->entries.count = count;
    return result;
}

void pfw_folder_index_discard(pfw_folder_index *folder_index)
{
    size_t count = 0;

    pfw_folder_index_drop_paths(folder_index);
    for (size_t at = 0; at < folder_index->entries.count; at++) {
        pfw_trace_entry *entry = &folder_index->entries.items[at];

        if (!entry->record.extent_count || take_extents_away(folder_index, entry))
            folder_index->entries.items[count++] = *entry;
    }
    folder_index->entries.count = count;
}
