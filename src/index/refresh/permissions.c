/* An index is private unless it is shared, and even then shows nobody what its traces would not. */
#include "index/refresh/folder_index.h"

static size_t folder_length(const char *name)
{
    const char *slash = strrchr(name, '/');

    return slash ? (size_t)(slash - name) : 0;
}

/* Looks at the folders between the trace folder and the trace, unless the previous trace has the
 * same. */
static bool lies_behind_access_list(const pfw_trace_folder *folder, const char *name,
                                    const char *previous)
{
    size_t length = folder_length(name);
    pfw_trace_path path;

    if (!length || (folder_length(previous) == length && memcmp(name, previous, length) == 0))
        return false;

    pfw_trace_path_of(folder, name, &path);
    char *inside = path.text + strnlen(folder->prefix, PATH_MAX);
    for (char *slash = strrchr(inside, '/'); slash; slash = strrchr(inside, '/')) {
        *slash = '\0';
        if (pfw_has_access_list(path.text))
            return true;
    }
    return false;
}

static pfw_readers find_readers(const pfw_folder_index *folder_index)
{
    pfw_readers readers = {.scope = PFW_EVERYONE};
    const char *previous = "";

    for (size_t at = 0; at < folder_index->entries.count && readers.scope != PFW_NOBODY; at++) {
        const pfw_trace_entry *entry = &folder_index->entries.items[at];

        /* Traces that seem gone may be in the folder that has been closed. */
        if (entry->record.is_private || (entry->is_unreadable && folder_index->gone.count))
            readers.scope = PFW_NOBODY;
        if (!entry->is_listed || entry->is_unreadable)
            continue;

        pfw_readers_narrow(&readers, entry->readers, entry->group);
        if (lies_behind_access_list(folder_index->folder, entry->record.name, previous))
            readers.scope = PFW_NOBODY;
        previous = entry->record.name;
    }

    /* Beside the traces, the folders above protect the index too. */
    if (folder_index->store.index_dir && folder_index->store.real_trace_folder)
        pfw_readers_narrow_to_path(&readers, folder_index->store.real_trace_folder);
    return readers;
}

static bool is_cache(const pfw_folder_index *folder_index, pfw_location location)
{
    return location == PFW_LOCATION_EXTERNAL && !folder_index->store.index_dir;
}

static bool is_shared(const pfw_folder_index *folder_index, pfw_location location)
{
    return !is_cache(folder_index, location) &&
           ((folder_index->options->share && location == folder_index->location) ||
            pfw_snapshot_is_shared(&folder_index->loaded[location].snapshot));
}

static pfw_readers restrict_location(pfw_folder_index *folder_index, pfw_location location)
{
    const pfw_snapshot *snapshot = &folder_index->loaded[location].snapshot;
    pfw_readers readers =
        is_shared(folder_index, location) ? find_readers(folder_index) : (pfw_readers){0};

    /* Another user's files cannot be narrowed, but they can be replaced. */
    if (pfw_snapshot_exists(snapshot) && pfw_readers_is_exceeded(readers, &snapshot->status) &&
        !pfw_store_restrict(&folder_index->store, location, readers))
        folder_index->is_dirty |= location == folder_index->location;
    return readers;
}

/* Nothing tells what an index that cannot be loaded holds, and its files may stay for an hour. */
static void close_unusable(pfw_folder_index *folder_index)
{
    pfw_snapshot *snapshot = &folder_index->loaded[folder_index->location].snapshot;

    if (pfw_snapshot_exists(snapshot) || !(snapshot->folder.st_mode & (S_IRWXG | S_IRWXO)))
        return;
    snapshot->folder.st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO);
    pfw_store_unshare_folder(&folder_index->store, folder_index->location);
    pfw_store_restrict(&folder_index->store, folder_index->location, (pfw_readers){0});
}

pfw_readers pfw_folder_index_restrict(pfw_folder_index *folder_index)
{
    close_unusable(folder_index);
    restrict_location(folder_index, folder_index->location == PFW_LOCATION_BESIDE
                                        ? PFW_LOCATION_EXTERNAL
                                        : PFW_LOCATION_BESIDE);

    pfw_readers readers = restrict_location(folder_index, folder_index->location);

    /* Of the traces that were not listed, only the manifest's own mode tells. */
    const struct stat *manifest = &pfw_folder_index_current(folder_index)->snapshot.status;
    for (size_t at = 0; at < folder_index->entries.count; at++) {
        if (!folder_index->entries.items[at].is_listed)
            pfw_readers_narrow(&readers, manifest->st_mode, manifest->st_gid);
    }
    return readers;
}

pfw_status pfw_folder_index_share(pfw_folder_index *folder_index, pfw_readers readers,
                                  pfw_error *error)
{
    const char *folder = folder_index->folder->path;
    bool is_open;

    if (is_cache(folder_index, folder_index->location))
        return pfw_fail(error, PFW_SYSTEM,
                        "cannot share the index of %s, since it cannot be written there", folder);

    PFW_TRY(pfw_store_share_folder(&folder_index->store, folder_index->location, &is_open, error));
    if (readers.scope == PFW_NOBODY)
        pfw_notice(folder_index->options,
                   "the index of %s stays private: nobody else is known to have access to all of "
                   "its traces",
                   folder);
    else if (!is_open)
        pfw_notice(folder_index->options,
                   "the index of %s stays private: the folder's mode or the umask keeps others out",
                   folder);
    return PFW_OK;
}
