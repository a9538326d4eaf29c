/* The index of one trace folder, on its way from what is stored to what the traces hold now:
 * load (folder_index.c), plan (plan.c), check (freshness.c), update (update.c, pending.c,
 * compaction.c). */
#ifndef PFW_INDEX_REFRESH_FOLDER_INDEX_H
#define PFW_INDEX_REFRESH_FOLDER_INDEX_H

#include <limits.h>
#include <pthread.h>

#include "base/dictionary.h"
#include "base/notice.h"
#include "index/build/build.h"
#include "index/format/catalog.h"
#include "store/transaction.h"

typedef enum {
    PFW_ENTRY_READY,     /* its record is right, be it only a failure */
    PFW_ENTRY_UNCHECKED, /* its stamp proves nothing, so its bytes must decide */
    PFW_ENTRY_NEW,
    PFW_ENTRY_CHANGED,  /* its record has the extents to keep */
    PFW_ENTRY_EXCLUDED, /* it stays in the catalog, and is no part of this run */
} pfw_trace_entry_state;

/* A trace of the folder. A run can have hundreds of thousands, so it is kept small. */
typedef struct {
    pfw_trace_record record;
    const pfw_listed_file *file; /* only until it has been checked */
    gid_t group;                 /* these two as in its listed file */
    uint8_t readers;
    uint8_t state; /* a pfw_trace_entry_state */
    bool is_listed : 1;
    bool is_unreadable : 1;        /* the listing found it so */
    bool is_unsaved : 1;           /* the stored catalog should learn of it */
    bool has_misleading_stamp : 1; /* the stamp is as indexed, and the bytes are not */
} pfw_trace_entry;

typedef PFW_ARRAY(pfw_trace_entry) pfw_trace_entries;

/* What one location holds. Its snapshot does not exist if that is nothing. */
typedef struct {
    pfw_snapshot snapshot;
    pfw_catalog catalog;
} pfw_loaded_index;

typedef struct {
    const pfw_trace_folder *folder;
    const pfw_run_options *options;
    bool has_named_files;
    pfw_store store;
    pfw_location location; /* where it writes */
    pfw_loaded_index loaded[PFW_LOCATION_COUNT];
    const char *damage;                    /* why a loaded index is empty, or NULL */
    bool is_older;                         /* that is only its format version */
    pfw_readers readers;                   /* of what it writes, as of the last update */
    bool ignores_sets[PFW_LOCATION_COUNT]; /* a derived set there is damaged, and has to stay */

    /* With no_refresh, the catalog that stands for the listing. Then there are no entries. */
    pfw_loaded_index *trusted;
    pfw_trace_entries entries;                /* in strcmp order of name */
    PFW_ARRAY(const pfw_trace_record *) gone; /* indexed, and no longer there */
    bool is_whole;                            /* as pfw_catalog, unless a trace cannot be read */
    bool is_dirty; /* the stored catalog is behind, whatever entries say */

    pfw_bytes published_overview; /* empty unless the entries are as they were just published */
    size_t published_traces;

    pfw_dictionary name_sets; /* of new extents, each once */
    size_t next_to_merge;     /* of the entries, in an index that grows */
    uint64_t indexed_files;
    uint64_t indexed_bytes;
    pfw_arena storage;
} pfw_folder_index;

/* Adds up the progress of several builds. options is what they are given. */
typedef struct {
    pfw_run_options options;
    const pfw_run_options *outer;
    uint64_t done_bytes;
    uint64_t total_bytes;
} pfw_build_progress;

typedef struct {
    char text[2 * PATH_MAX];
} pfw_trace_path;

static inline bool pfw_stamp_equal(const pfw_stamp *a, const pfw_stamp *b)
{
    return a->size == b->size && a->inode == b->inode && a->modified_ns == b->modified_ns &&
           a->changed_ns == b->changed_ns;
}

/* For a record that lies in an entry. */
static inline pfw_trace_entry *pfw_trace_entry_of(pfw_trace_record *record)
{
    return (pfw_trace_entry *)((char *)record - offsetof(pfw_trace_entry, record));
}

static inline bool pfw_trace_entry_is_pending(const pfw_trace_entry *entry)
{
    return entry->state == PFW_ENTRY_NEW || entry->state == PFW_ENTRY_CHANGED;
}

/* Touches no file. Call it before the trace folder is searched. */
pfw_folder_index pfw_folder_index_of(const pfw_trace_folder *folder,
                                     const pfw_run_options *options);
void pfw_folder_index_close(pfw_folder_index *folder_index);

const char *pfw_trace_path_of(const pfw_trace_folder *folder, const char *name,
                              pfw_trace_path *path);

/* An index that is absent or damaged is loaded as empty. PFW_SYSTEM if it is unreadable. A lazy
 * load leaves the catalog's pages for later. */
PFW_MUST_USE pfw_status pfw_folder_index_load_location(pfw_folder_index *folder_index,
                                                       pfw_location location, bool is_lazy,
                                                       pfw_error *error);

/* Chooses the location to write, and loads those that count. */
PFW_MUST_USE pfw_status pfw_folder_index_load(pfw_folder_index *folder_index, bool is_lazy,
                                              pfw_error *error);

/* Completes a lazy load. */
PFW_MUST_USE pfw_status pfw_folder_index_load_pages(pfw_folder_index *folder_index,
                                                    pfw_error *error);

/* The loaded index of the location that it writes; if that is empty, the one beside the traces. */
const pfw_loaded_index *pfw_folder_index_current(const pfw_folder_index *folder_index);

/* Makes an entry in this state of each of a loaded index's records. */
PFW_MUST_USE pfw_status pfw_folder_index_adopt(pfw_folder_index *folder_index,
                                               const pfw_loaded_index *loaded,
                                               pfw_trace_entry_state state, pfw_error *error);

/* Audits every entry's extents, and takes the damaged ones away: their entries become new, or go if
 * they were excluded. Adds the rest to sizes. PFW_DAMAGED tells of the first, once all are done. */
PFW_MUST_USE pfw_status pfw_folder_index_audit(pfw_folder_index *folder_index, bool is_quick,
                                               pfw_index_state *sizes, pfw_error *error);

/* Takes all extents away in the same manner. */
void pfw_folder_index_discard(pfw_folder_index *folder_index);

typedef enum {
    PFW_TRUST_NAMES,
    PFW_TRUST_STAMPS,
    PFW_TRUST_NOTHING,
} pfw_trust;

/* Pairs the trace folder's listed files with stored records. */
PFW_MUST_USE pfw_status pfw_folder_index_plan(pfw_folder_index *folder_index, pfw_trust trust,
                                              pfw_error *error);

/* Decides each unchecked entry, and gives each its file's stamp. listed_ns is a time by the wall
 * clock before the files were listed. */
PFW_MUST_USE pfw_status pfw_folder_index_check(pfw_folder_index *folder_index, int64_t listed_ns,
                                               pfw_error *error);

/* The stored bytes that its pending entries have yet to read. */
uint64_t pfw_folder_index_pending_bytes(const pfw_folder_index *folder_index);
uint64_t pfw_trace_entry_pending_bytes(const pfw_trace_entry *entry);

/* Where new extents go. */
typedef struct {
    pfw_folder_index *folder_index;
    pfw_transaction *transaction;
    pthread_mutex_t lock; /* guards the folder's name sets; ready when zeroed */
} pfw_extent_sink;

pfw_build_target pfw_extent_sink_target(pfw_extent_sink *sink, const pfw_run_options *options);

void pfw_build_progress_start(pfw_build_progress *progress, const pfw_run_options *options,
                              uint64_t total_bytes);

/* Indexes the pending entries, which become ready. The target is told of skipped lines by the
 * entry's number. After a failure, the states of the entries mean nothing. */
PFW_MUST_USE pfw_status pfw_trace_entries_build(pfw_trace_entries *entries,
                                                const pfw_trace_folder *folder,
                                                const pfw_build_target *target, pfw_error *error);

/* Indexes the pending entries and stores what is new. scratch_bytes bounds scratch's memory. */
PFW_MUST_USE pfw_status pfw_folder_index_update(pfw_folder_index *folder_index,
                                                pfw_build_progress *progress,
                                                uint64_t scratch_bytes, pfw_error *error);

/* Stores the entries as they are, in new segments that hold nothing else. */
PFW_MUST_USE pfw_status pfw_folder_index_rewrite(pfw_folder_index *folder_index, pfw_error *error);

typedef struct {
    pfw_transaction *transaction;
    pfw_readers readers;
    uint64_t segment_bytes;
    bool moves_all;
    bool is_scratch;
} pfw_compaction;

/* Moves the extents of small, mostly dead or unusable segments to the transaction, and lists the
 * other segments in use. Entries get new arrays of extents; the old ones stay as they were. */
PFW_MUST_USE pfw_status pfw_folder_index_compact(pfw_folder_index *folder_index,
                                                 pfw_trace_entries *entries,
                                                 const pfw_compaction *how, pfw_segments *kept,
                                                 pfw_error *error);

/* Gives the transaction the tables of paths for the catalog that it is to publish. */
PFW_MUST_USE pfw_status pfw_folder_index_store_paths(pfw_folder_index *folder_index,
                                                     const pfw_catalog_source *source,
                                                     const pfw_compaction *how, pfw_error *error);

/* Forgets the stored tables of paths, so that the next update writes new ones. */
void pfw_folder_index_drop_paths(pfw_folder_index *folder_index);

/* Ties a derived set to all that it is computed from: the traces in order, and their extents. */
uint64_t pfw_fingerprint_of(const pfw_indexed_trace *traces, size_t count);

/* Checks the derived sets of the loaded indexes, and adds their sizes to *bytes. */
PFW_MUST_USE pfw_status pfw_folder_index_audit_sets(pfw_folder_index *folder_index, bool is_quick,
                                                    uint64_t *bytes, pfw_error *error);

/* Who may read the files that it writes: nobody, or in a shared index those who may read every
 * trace. Narrows stored files that more can read. */
pfw_readers pfw_folder_index_restrict(pfw_folder_index *folder_index);

/* Opens the folder of a stored index, and tells if nobody else can read it all the same. */
PFW_MUST_USE pfw_status pfw_folder_index_share(pfw_folder_index *folder_index, pfw_readers readers,
                                               pfw_error *error);

#endif
