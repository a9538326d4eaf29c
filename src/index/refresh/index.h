/* The up-to-date index of a run: every trace with its extents, ready to be read. */
#ifndef PFW_INDEX_REFRESH_INDEX_H
#define PFW_INDEX_REFRESH_INDEX_H

#include "index/format/catalog.h"
#include "index/format/overview.h"
#include "index/job/shifts.h"
#include "index/paths/dictionary.h"

typedef struct {
    pfw_listing listing;
    PFW_ARRAY(pfw_indexed_trace) traces; /* in the order in which events come */
    /* With no_refresh over many traces, the pages of the catalog. A trace is zeroed until its page
     * has been loaded. Otherwise there are none, and every trace is set. */
    const pfw_catalog_page *pages;
    size_t page_count;
    pfw_run_facts facts;
    pfw_overview overview;
    const char *shifts; /* that peers are to apply, or that rank 0 sent; may be NULL */
    bool has_failed;    /* to recover: it has no traces, and must recover again before any use */
    enum {
        PFW_NOT_YET_SHARED,
        PFW_SHARED,
        PFW_UNSHAREABLE
    } sharing; /* with the options' peers */
    struct pfw_index_folders *folders;

    /* See growth.h. */
    struct pfw_tail *tails; /* by trace; NULL unless it grows */
    const struct pfw_growth_reader *reader;
    bool keeps_origin;
    int64_t origin_ns;
} pfw_index;

/* As pfw_run_open, but the options must outlive the index. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_index_open(pfw_index *index, const char *const *paths,
                                       size_t path_count, const pfw_run_options *options,
                                       pfw_error *error);
void pfw_index_close(pfw_index *index);

/* Sets the traces from first to before end, if they are not. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_index_load_traces(const pfw_index *index, size_t first, size_t end,
                                              pfw_error *error);

static inline pfw_trace_list pfw_index_trace_list(const pfw_index *index)
{
    return (pfw_trace_list){index->traces.items, index->traces.count, index->listing.folders.items};
}

/* Opens a dictionary that fits a run of one trace or more; what is not stored is made in scratch.
 * It is valid as long as the traces are. One thread at a time. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_index_open_paths(const pfw_index *index,
                                             pfw_path_dictionary *dictionary, pfw_error *error);

/* Recovers from a read that gave PFW_DAMAGED or PFW_CHANGED, whose message is in error. After
 * damage it gives one notice and indexes the same traces again to the same sizes, so the events are
 * the same; where a damaged page has lost those sizes and the traces differ now, it gives
 * PFW_CHANGED. After a change it looks at the traces again, whatever no_refresh says. Earlier
 * traces and extents are no longer valid. */
PFW_MUST_USE pfw_status pfw_index_recover(pfw_index *index, pfw_status cause, pfw_error *error);

/* Loads every trace, applies the shifts, and makes the facts and the problems of the whole run
 * those of the shifted times, until the index recovers. */
PFW_MUST_USE pfw_status pfw_index_shift(pfw_index *index, pfw_shifts *shifts, pfw_error *error);

/* As pfw_run_problems. */
void pfw_index_problems(const pfw_index *index, pfw_problem_visitor *visit, void *context);

#endif
