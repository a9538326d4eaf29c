/* The inside of a run: its index, and the names that questions have needed so far. */
#ifndef PFW_MODEL_RUN_H
#define PFW_MODEL_RUN_H

#include "base/texts.h"
#include "index/refresh/index.h"
#include "model/names.h"
#include "model/ranks.h"

struct pfw_run {
    pfw_run_options options;
    pfw_index index;
    pfw_texts *texts;
    pfw_names *names;
    pfw_ranks ranks;
    pfw_arena storage;

    pthread_mutex_t lock;
    PFW_ARRAY(size_t) trace_of_text; /* by text number, for the cells of the field trace */
};

/* With no_refresh, a run of many traces reads its catalog a page at a time. A trace that a scan has
 * reached is loaded. Before any other is given to a function below, load it with one of these two.
 * They are safe on any thread, cost next to nothing once it is loaded, and may give PFW_DAMAGED. */
static inline pfw_status pfw_run_load(const pfw_run *run, size_t trace, pfw_error *error)
{
    return pfw_index_load_traces(&run->index, trace, trace + 1, error);
}

static inline pfw_status pfw_run_load_all(const pfw_run *run, pfw_error *error)
{
    return pfw_index_load_traces(&run->index, 0, run->index.traces.count, error);
}

static inline const pfw_trace_record *pfw_run_record(const pfw_run *run, size_t trace)
{
    return run->index.traces.items[trace].record;
}

/* A trace that holds the parent of one of this one's processes, or SIZE_MAX. It may not be loaded.
 * Pids are reused, so parents can form a ring. */
static inline size_t pfw_run_parent_trace(const pfw_run *run, size_t trace)
{
    size_t parent = pfw_identities_parent(pfw_identities_of(pfw_run_record(run, trace)));

    return parent < run->index.traces.count ? parent : SIZE_MAX;
}

/* See pfw_index_recover. Cells stay valid. */
PFW_MUST_USE pfw_status pfw_run_recover(pfw_run *run, pfw_status cause, pfw_error *error);

/* See pfw_check_cancelled. */
PFW_MUST_USE pfw_status pfw_run_check_cancelled(const pfw_run *run, pfw_error *error);

/* Replaces the buffer's contents with the path that opens a trace. NULL if memory is short. */
const char *pfw_run_trace_path(const pfw_run *run, size_t trace, pfw_buffer *path);

/* The field trace. PFW_MISSING if memory is short. Safe on any thread, as is its inverse. */
pfw_cell pfw_run_trace_cell(pfw_run *run, size_t trace);
size_t pfw_run_trace_of(pfw_run *run, pfw_cell cell);

/* Replaces the buffer's contents with one table of each of a trace's extents, end to end. */
PFW_MUST_USE pfw_status pfw_run_trace_table(const pfw_run *run, size_t trace,
                                            pfw_extent_table table, pfw_codec *codec,
                                            pfw_buffer *into, pfw_error *error);

#endif
