/* A set is kept only for a run that is exactly one catalog's traces, so that the manifest tells
 * when it is out of date, and who may read it. */
#include "index/refresh/derived.h"

#include "base/hash.h"
#include "base/peers.h"
#include "index/refresh/folders.h"
#include "store/sets.h"

struct pfw_derived_set {
    struct pfw_index_folders *folders;
    pfw_set_file *file;
    pfw_file_name name;
    pfw_pending_set pending;
    const char *index_path; /* of the manifest that it is to be published under */
};

/* A trace's name gives its rank and its neighbours. A head holds the checksums of the rest of its
 * extent, and process facts are the only part that lies outside. */
uint64_t pfw_fingerprint_of(const pfw_indexed_trace *traces, size_t count)
{
    uint64_t hash = 0;

    for (size_t trace = 0; trace < count; trace++) {
        const pfw_trace_record *record = traces[trace].record;

        hash = pfw_hash(pfw_bytes_of(record->name), hash);
        for (size_t at = 0; at < record->extent_count; at++) {
            hash = pfw_hash_integer((int64_t)record->extents[at].head_hash, hash);
            hash = pfw_hash(record->extents[at].processes, hash);
        }
    }
    return hash;
}

static uint64_t fingerprint_of_run(const pfw_index *index)
{
    /* A catalog that is read by pages is the whole run. */
    return index->page_count ? index->folders->indexes[0].trusted->snapshot.fingerprint
                             : pfw_fingerprint_of(index->traces.items, index->traces.count);
}

static bool may_have_sets(const pfw_index *index)
{
    return index->folders->count == 1 && !index->folders->options->no_index;
}

/* The locations whose sets it reads: its own, and from the cache also the one beside the traces. */
static size_t list_locations(const pfw_folder_index *folder_index,
                             pfw_location locations[PFW_LOCATION_COUNT])
{
    size_t count = 0;

    locations[count++] = folder_index->location;
    if (folder_index->location != PFW_LOCATION_BESIDE && !folder_index->store.index_dir)
        locations[count++] = PFW_LOCATION_BESIDE;
    return count;
}

static pfw_status note_damage(struct pfw_index_folders *folders, pfw_status status)
{
    if (status == PFW_DAMAGED)
        atomic_store(&folders->has_damaged_set, true);
    return status;
}

/* Takes the set, whose file may be NULL for lack of memory. */
static pfw_status hand_out(pfw_derived_set made, pfw_derived_set **set, pfw_error *error)
{
    *set = made.file ? malloc(sizeof **set) : NULL;
    if (*set) {
        **set = made;
        return PFW_OK;
    }
    pfw_pending_set_close(&made.pending);
    pfw_set_file_close(made.file);
    return pfw_fail_memory(error);
}

pfw_status pfw_derived_find(pfw_index *index, const char *name, pfw_derived_set **set,
                            pfw_error *error)
{
    *set = NULL;
    if (!may_have_sets(index))
        return PFW_OK;

    pfw_folder_index *folder_index = &index->folders->indexes[0];
    pfw_derived_set found = {index->folders,
                             .name = pfw_set_file_name(fingerprint_of_run(index), name)};
    pfw_location locations[PFW_LOCATION_COUNT];
    size_t count = list_locations(folder_index, locations);

    for (size_t at = 0; at < count && !found.file; at++) {
        if (!folder_index->ignores_sets[locations[at]])
            PFW_TRY(
                note_damage(index->folders, pfw_store_open_set(&folder_index->store, locations[at],
                                                               &found.name, &found.file, error)));
    }
    return found.file ? hand_out(found, set, error) : PFW_OK;
}

static bool may_write(const pfw_run_options *options)
{
    return !options->no_refresh && !(options->peers && options->peers->rank);
}

/* The folder of the index that holds exactly the run, if a set of it can be kept; else NULL. */
static const char *find_index_path(const pfw_index *index)
{
    if (!may_have_sets(index) || !may_write(index->folders->options))
        return NULL;

    const pfw_folder_index *folder_index = &index->folders->indexes[0];
    uint64_t fingerprint = fingerprint_of_run(index);
    pfw_location locations[PFW_LOCATION_COUNT];
    size_t count = list_locations(folder_index, locations);

    for (size_t at = 0; at < count && !folder_index->ignores_sets[folder_index->location]; at++) {
        const pfw_snapshot *snapshot = &folder_index->loaded[locations[at]].snapshot;

        if (pfw_snapshot_exists(snapshot) && snapshot->fingerprint == fingerprint)
            return folder_index->store.paths[locations[at]];
    }
    return NULL;
}

bool pfw_derived_can_keep(const pfw_index *index)
{
    return find_index_path(index);
}

pfw_status pfw_derived_begin(pfw_index *index, const char *name, pfw_derived_set **set,
                             pfw_error *error)
{
    pfw_derived_set made = {index->folders, .index_path = name ? find_index_path(index) : NULL};

    if (made.index_path) {
        pfw_folder_index *folder_index = &index->folders->indexes[0];

        made.name = pfw_set_file_name(fingerprint_of_run(index), name);
        made.file = pfw_store_create_set(&folder_index->store, folder_index->location, &made.name,
                                         &made.pending);
    } else {
        made.file = pfw_set_file_create(NULL, "", -1);
    }
    return hand_out(made, set, error);
}

pfw_status pfw_derived_put(pfw_derived_set *set, uint64_t key, pfw_bytes value, pfw_error *error)
{
    return pfw_set_file_put(set->file, key, value, error);
}

pfw_status pfw_derived_finish(pfw_derived_set *set, pfw_error *error)
{
    PFW_TRY(pfw_set_file_finish(set->file, error));
    if (set->index_path &&
        pfw_pending_set_publish(&set->pending, set->file, &set->name, set->index_path,
                                set->folders->indexes[0].readers, error) != PFW_OK)
        pfw_notice(set->folders->options, "%s; answering without storing what was computed",
                   error->message);
    pfw_pending_set_close(&set->pending);
    return PFW_OK;
}

pfw_status pfw_derived_get(const pfw_derived_set *set, uint64_t key, pfw_buffer *value,
                           pfw_error *error)
{
    return note_damage(set->folders, pfw_set_file_get(set->file, key, value, error));
}

void pfw_derived_close(pfw_derived_set *set)
{
    if (!set)
        return;
    pfw_pending_set_close(&set->pending);
    pfw_set_file_close(set->file);
    free(set);
}

pfw_status pfw_folder_index_audit_sets(pfw_folder_index *folder_index, bool is_quick,
                                       uint64_t *bytes, pfw_error *error)
{
    const pfw_snapshot *snapshot = &pfw_folder_index_current(folder_index)->snapshot;
    pfw_location locations[PFW_LOCATION_COUNT];
    size_t count = list_locations(folder_index, locations);

    for (size_t at = 0; at < count && pfw_snapshot_exists(snapshot); at++)
        PFW_TRY(pfw_store_audit_sets(&folder_index->store, locations[at], snapshot->fingerprint,
                                     is_quick, bytes, error));
    return PFW_OK;
}

bool pfw_index_discard_sets(pfw_index *index, bool discards_all)
{
    /* The audit may find nothing, since another process can have replaced the set by now. */
    bool has_found = atomic_exchange(&index->folders->has_damaged_set, false);

    if (!may_have_sets(index))
        return has_found;

    pfw_folder_index *folder_index = &index->folders->indexes[0];
    pfw_location locations[PFW_LOCATION_COUNT];
    size_t count = list_locations(folder_index, locations);
    pfw_error ignored;

    for (size_t at = 0; at < count; at++) {
        pfw_location location = locations[at];

        if (folder_index->ignores_sets[location] ||
            (!discards_all &&
             pfw_store_audit_sets(&folder_index->store, location, fingerprint_of_run(index), false,
                                  &(uint64_t){0}, &ignored) == PFW_OK))
            continue;
        has_found = true;
        folder_index->ignores_sets[location] =
            location != folder_index->location || !may_write(index->folders->options) ||
            !pfw_store_remove_sets(&folder_index->store, location);
    }
    return has_found;
}
