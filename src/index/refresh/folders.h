/* The inside of a pfw_index, for the calls that inspect one without updating it. */
#ifndef PFW_INDEX_REFRESH_FOLDERS_H
#define PFW_INDEX_REFRESH_FOLDERS_H

#include <stdatomic.h>

#include "index/refresh/folder_index.h"
#include "index/refresh/index.h"
#include "store/conversions.h"

/* Where the hashing of a growing index's old bytes stands. */
typedef struct {
    size_t trace;
    size_t extent;
    int64_t credit_bytes;
    int64_t credited_ns;
} pfw_background_check;

struct pfw_index_folders {
    const pfw_run_options *options;
    pfw_folder_index *indexes; /* by trace folder */
    size_t count;
    pfw_conversion_mode conversion; /* what becomes of inputs of other formats that are due */
    int64_t listed_ns;              /* by the wall clock, before any trace was looked at */
    const char **paths;
    size_t path_count;
    pfw_arena storage;
    pfw_arena overviews; /* with the traces' identities */
    /* The paths of the exports that overlap other traces. The user has been told of each. */
    pfw_dictionary left_out_exports;
    pfw_dictionary kept_exports;
    pfw_background_check background;
    pthread_mutex_t page_lock;   /* held while pages are loaded; ready when zeroed */
    atomic_bool has_damaged_set; /* a derived set has given PFW_DAMAGED since the last recovery */
};

/* Finds the trace folders, and touches no index. Close the index after a failure too. */
PFW_MUST_USE pfw_status pfw_index_find_folders(pfw_index *index, const char *const *paths,
                                               size_t path_count, const pfw_run_options *options,
                                               pfw_error *error);

/* As pfw_listing_finish, and heeds may_be_empty. */
PFW_MUST_USE pfw_status pfw_index_finish_listing(pfw_listing *listing,
                                                 const pfw_run_options *options,
                                                 const pfw_twin_cache *twins, pfw_error *error);

/* Loads what is stored and compares it with the traces. Writes nothing but conversions. */
PFW_MUST_USE pfw_status pfw_index_compare(pfw_index *index, pfw_trust trust, pfw_error *error);

/* Sets the traces and the facts from the entries that are ready. */
PFW_MUST_USE pfw_status pfw_index_summarize(pfw_index *index, pfw_error *error);

/* Takes out of the traces the exports that only repeat others, and warns of those that may. The
 * facts and the overview are then stale if the traces are fewer. */
PFW_MUST_USE pfw_status pfw_index_leave_out_exports(pfw_index *index, pfw_error *error);
bool pfw_index_has_left_out(const pfw_index *index, const pfw_trace_folder *folder,
                            const char *name);

/* Makes pending the entries that were read in a wrong time unit. None is trusted. In an index that
 * grows, it marks their tails instead. */
PFW_MUST_USE pfw_status pfw_index_correct_units(pfw_index *index, pfw_error *error);

/* Keeps the damaged derived sets, or all, from being found again. Says whether any was damaged. */
bool pfw_index_discard_sets(pfw_index *index, bool discards_all);

void pfw_index_start_progress(const pfw_index *index, pfw_build_progress *progress);

/* Visits one trace's problems; that of its skipped lines only if asked. */
void pfw_trace_problems(const pfw_indexed_trace *trace, bool with_skipped,
                        pfw_problem_visitor *visit, void *context);

/* Visits the problems that no one trace shows. */
void pfw_index_run_problems(const pfw_index *index, pfw_problem_visitor *visit, void *context);

#endif
