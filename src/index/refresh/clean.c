/* Removes an index, or what it holds of some named files. */
#include "base/dictionary.h"
#include "index/refresh/folders.h"

/* Adds the sizes of their extents to *bytes. */
static pfw_status drop_named(pfw_folder_index *folder_index, uint64_t *bytes, pfw_error *error)
{
    const pfw_trace_folder *folder = folder_index->folder;
    pfw_dictionary named = {0};
    pfw_status status = PFW_OK;
    size_t count = 0;

    for (size_t at = 0; at < folder->files.count && status == PFW_OK; at++) {
        if (pfw_dictionary_add(&named, pfw_bytes_of(folder->files.items[at].name)) == PFW_NO_ID)
            status = pfw_fail_memory(error);
    }
    for (size_t at = 0; at < folder_index->entries.count; at++) {
        const pfw_trace_record *record = &folder_index->entries.items[at].record;

        if (pfw_dictionary_find(&named, pfw_bytes_of(record->name)) == PFW_NO_ID) {
            folder_index->entries.items[count++] = folder_index->entries.items[at];
            continue;
        }
        for (size_t extent = 0; extent < record->extent_count; extent++)
            *bytes += record->extents[extent].length;
    }
    folder_index->entries.count = count;
    pfw_dictionary_free(&named);
    return status;
}

/* Named files leave their folder's other entries alone. PFW_END if there are none to leave. */
static pfw_status clean_named(pfw_folder_index *folder_index, uint64_t *removed_bytes,
                              pfw_error *error)
{
    const pfw_loaded_index *loaded = &folder_index->loaded[folder_index->location];
    pfw_status status =
        pfw_folder_index_load_location(folder_index, folder_index->location, false, error);
    uint64_t bytes = 0;

    if (status != PFW_OK)
        return status == PFW_SYSTEM ? PFW_OK : status; /* an unreadable index is not this user's */
    PFW_TRY(pfw_folder_index_adopt(folder_index, loaded, PFW_ENTRY_EXCLUDED, error));
    PFW_TRY(drop_named(folder_index, &bytes, error));
    if (!folder_index->entries.count)
        return PFW_END;
    if (folder_index->entries.count == loaded->catalog.record_count)
        return PFW_OK;

    folder_index->is_whole = false;
    PFW_TRY(pfw_folder_index_rewrite(folder_index, error));
    *removed_bytes += bytes;
    return PFW_OK;
}

/* The index of the other traces goes too, since it is quick to build again. */
static uint64_t remove_named_conversions(const char *traces, const pfw_trace_folder *folder)
{
    uint64_t bytes = 0;

    for (size_t at = 0; at < folder->files.count; at++)
        bytes += pfw_conversion_remove(traces, folder->files.items[at].name);
    return bytes ? bytes + pfw_remove_tree(pfw_path_join(traces, PFW_INDEX_FOLDER).text) : 0;
}

/* Removes what a location keeps for a trace folder's inputs, and gives its size. */
static uint64_t clean_conversions(pfw_store *store, pfw_location location,
                                  const pfw_trace_folder *folder)
{
    pfw_folder index = {.descriptor = -1};
    pfw_error ignored;
    bool exists = pfw_store_open_folder(store, location, &index, &ignored) == PFW_OK;

    pfw_folder_close(&index);
    if (!exists)
        return 0;

    pfw_path converted = pfw_path_join(store->paths[location], PFW_CONVERTED_FOLDER);
    pfw_path alone = pfw_path_join(converted.text, PFW_ALONE_FOLDER);
    struct stat status;
    if (lstat(converted.text, &status) != 0 || !S_ISDIR(status.st_mode))
        return 0;

    uint64_t bytes = remove_named_conversions(converted.text, folder) +
                     remove_named_conversions(alone.text, folder);

    if (folder->is_whole ||
        !(pfw_folder_holds_traces(converted.text) || pfw_folder_holds_traces(alone.text)))
        bytes += pfw_conversions_remove_all(converted.text);
    return bytes;
}

static pfw_status clean_location(pfw_folder_index *folder_index, pfw_location location,
                                 uint64_t *removed_bytes, pfw_error *error)
{
    folder_index->location = location;
    *removed_bytes += clean_conversions(&folder_index->store, location, folder_index->folder);

    pfw_status status =
        folder_index->folder->is_whole ? PFW_END : clean_named(folder_index, removed_bytes, error);
    return status == PFW_END
               ? pfw_store_remove(&folder_index->store, location, removed_bytes, error)
               : status;
}

pfw_status pfw_index_clean(const char *const *paths, size_t path_count,
                           const pfw_run_options *options, uint64_t *removed_bytes,
                           pfw_error *error)
{
    pfw_index index;
    pfw_status status = pfw_index_find_folders(&index, paths, path_count, options, error);

    *removed_bytes = 0;
    for (size_t at = 0; status == PFW_OK && at < index.folders->count; at++) {
        pfw_folder_index *folder_index = &index.folders->indexes[at];

        /* The user's own goes first, since the other may not be theirs to remove. */
        status = clean_location(folder_index, PFW_LOCATION_EXTERNAL, removed_bytes, error);
        if (status == PFW_OK && !folder_index->store.index_dir)
            status = clean_location(folder_index, PFW_LOCATION_BESIDE, removed_bytes, error);
    }
    pfw_index_close(&index);
    return status;
}
