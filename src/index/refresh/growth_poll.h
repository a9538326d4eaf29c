/* One poll of a growing index: look at the traces (growth_look.c), index the new bytes and merge
 * small extents (growth_build.c), and let go of all that is superseded (growth.c). */
#ifndef PFW_INDEX_REFRESH_GROWTH_POLL_H
#define PFW_INDEX_REFRESH_GROWTH_POLL_H

#include "index/refresh/folders.h"
#include "index/refresh/stretches.h"
#include "index/refresh/tail.h"

#define PFW_NEW_TRACE SIZE_MAX

/* A file that the poll has found. */
typedef struct {
    size_t folder;
    const pfw_listed_file *file;
    size_t trace; /* in the index as it was, or PFW_NEW_TRACE */
    bool has_changed;
    bool is_rewritten;
} pfw_polled_file;

/* Empty when zeroed. */
typedef struct {
    pfw_listing listing;
    int64_t listed_ns;                /* by the wall clock */
    PFW_ARRAY(pfw_polled_file) files; /* in the order of the run */
    bool has_changed;
} pfw_poll;

/* Lists the run, and sets the kept extents of each tail. */
PFW_MUST_USE pfw_status pfw_poll_look(pfw_poll *poll, pfw_index *index, pfw_error *error);

/* Hashes some of the old bytes, in turn and at a bounded rate, and marks the suspects. */
void pfw_index_check_old_bytes(pfw_index *index);

/* Indexes a folder's pending entries in scratch. Each entry has a tail. */
PFW_MUST_USE pfw_status pfw_folder_index_grow(pfw_folder_index *folder_index, pfw_tail *tails,
                                              bool is_followed, pfw_error *error);

#endif
