/* The stored index of one folder of traces: where it may be, and its files. Nobody takes a lock.
 * Segments and tables never change, a manifest is replaced by rename, and the last writer wins. */
#ifndef PFW_STORE_STORE_H
#define PFW_STORE_STORE_H

#include "store/manifest.h"
#include "store/segment.h"

typedef enum {
    PFW_LOCATION_BESIDE,   /* in the folder of traces */
    PFW_LOCATION_EXTERNAL, /* in the user's cache, or under --index-dir */
    PFW_LOCATION_COUNT
} pfw_location;

typedef PFW_ARRAY(pfw_segment *) pfw_segments;

/* The segment's position among them, or their count. */
static inline size_t pfw_segments_find(const pfw_segments *segments, const pfw_segment *segment)
{
    size_t at = 0;

    while (at < segments->count && segments->items[at] != segment)
        at++;
    return at;
}

/* False if memory is short. */
static inline bool pfw_segments_append(pfw_segments *segments, const pfw_segments *more)
{
    for (size_t at = 0; at < more->count; at++) {
        if (!PFW_PUSH(*segments, more->items[at]))
            return false;
    }
    return true;
}

typedef struct {
    const char *trace_folder;
    const char *index_dir;
    const char *real_trace_folder;         /* set with the path of PFW_LOCATION_EXTERNAL */
    const char *paths[PFW_LOCATION_COUNT]; /* NULL until asked for */
    pfw_segments segments; /* all that were opened or written, with the files of tables; owned */
    PFW_ARRAY(pfw_kv *) tables; /* likewise */
    pfw_arena storage;
} pfw_store;

/* One manifest, with its files open. Empty when zeroed; the owner frees segments.items. */
typedef struct {
    pfw_segments segments;              /* NULL for one that is gone */
    const pfw_kv *tables[PFW_KV_COUNT]; /* NULL for one that is gone, or was never written */
    uint64_t fingerprint;               /* as in the manifest */
    struct stat status;                 /* of the manifest */
    struct stat folder;                 /* set even where no manifest can be loaded */
    bool is_older;                      /* its format version kept it from loading */
} pfw_snapshot;

static inline bool pfw_snapshot_exists(const pfw_snapshot *snapshot)
{
    return snapshot->tables[PFW_KV_CATALOG];
}

/* Leaves only what is known of the folder. */
void pfw_snapshot_clear(pfw_snapshot *snapshot);

/* The two tables of paths are of use only together. */
static inline void pfw_snapshot_drop_paths(pfw_snapshot *snapshot)
{
    snapshot->tables[PFW_KV_PATHS] = snapshot->tables[PFW_KV_PATH_DELTA] = NULL;
}

/* What the manifest and its files take on the disk. */
uint64_t pfw_snapshot_bytes(const pfw_snapshot *snapshot);

/* The folder's mode is the only record that an index is shared, so chmod ends that too. One that
 * cannot be loaded is not shared: its folder may be open because an older pfw made it so. */
static inline bool pfw_snapshot_is_shared(const pfw_snapshot *snapshot)
{
    return pfw_snapshot_exists(snapshot) && (snapshot->folder.st_mode & (S_IXGRP | S_IXOTH));
}

/* Touches no file. Both texts must outlive the store; index_dir may be NULL. */
pfw_store pfw_store_of(const char *trace_folder, const char *index_dir);
void pfw_store_close(pfw_store *store);

/* Closes the scratch tables, and the scratch segments that are not kept. */
void pfw_store_release_scratch(pfw_store *store, const pfw_segments *kept);

/* Sets store->paths[location]. */
PFW_MUST_USE pfw_status pfw_store_locate(pfw_store *store, pfw_location location, pfw_error *error);

/* PFW_END if the location has no folder. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_store_open_folder(pfw_store *store, pfw_location location,
                                              pfw_folder *folder, pfw_error *error);

/* Makes the location's folder, private, if need be, and opens it. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_store_make_folder(pfw_store *store, pfw_location location,
                                              pfw_folder *folder, pfw_error *error);

/* Lets others into the location's folder, as far as the trace folder's mode and the umask allow,
 * and says whether any can then enter. Not for the user's cache. */
PFW_MUST_USE pfw_status pfw_store_share_folder(pfw_store *store, pfw_location location,
                                               bool *is_open, pfw_error *error);

/* Shuts others out of the location's folder, if it is this user's. */
void pfw_store_unshare_folder(pfw_store *store, pfw_location location);

bool pfw_store_can_write_beside(const pfw_store *store);

/* PFW_END if the location has no index, and PFW_SYSTEM if this user cannot read it. */
PFW_MUST_USE pfw_status pfw_store_load(pfw_store *store, pfw_location location,
                                       pfw_snapshot *snapshot, pfw_error *error);

/* Labels the snapshot's files in a manifest of this location. False if memory is short. */
PFW_MUST_USE bool pfw_store_label(const pfw_store *store, pfw_location location,
                                  const pfw_snapshot *snapshot, pfw_manifest *manifest);

/* What another process needs to open finished segments, published or not; and its opening them.
 * PFW_SYSTEM if one is in scratch, or is not there. */
PFW_MUST_USE pfw_status pfw_store_describe(const pfw_store *store, pfw_location location,
                                           const pfw_segments *segments, pfw_buffer *out,
                                           pfw_error *error);
PFW_MUST_USE pfw_status pfw_store_open_described(pfw_store *store, pfw_location location,
                                                 pfw_bytes description, pfw_segments *segments,
                                                 pfw_error *error);

/* Whether a new manifest may name the segment: it is still there, and not too readable. */
bool pfw_store_can_keep(const pfw_segment *segment, pfw_readers readers);

/* Whether some of the readers cannot read the snapshot's files. */
bool pfw_snapshot_is_hidden(const pfw_snapshot *snapshot, pfw_readers readers);

/* Whether the segment is in that location's folder. */
bool pfw_store_holds(const pfw_store *store, pfw_location location, const pfw_segment *segment);

/* Makes a location's files no more readable than this. False if some stay so. */
bool pfw_store_restrict(pfw_store *store, pfw_location location, pfw_readers readers);

/* Removes what builders that are gone have left. */
void pfw_store_tidy(pfw_store *store, pfw_location location);

/* Removes a location's index, and its folder if nothing else is in it. Adds to *removed_bytes. */
PFW_MUST_USE pfw_status pfw_store_remove(pfw_store *store, pfw_location location,
                                         uint64_t *removed_bytes, pfw_error *error);

/* Removes the files that the current manifest does not name, if they are abandoned, superseded
 * names them, or they are derived sets. What cannot be removed is left for another time. */
void pfw_store_sweep(const pfw_folder *folder, const pfw_manifest *superseded);

#endif
