/* The inside of a run: its index, and the names that questions have needed so far. A function
 * that takes a trace needs it loaded: see pfw_run_load in run_traces.h. */
#ifndef PFW_MODEL_RUN_H
#define PFW_MODEL_RUN_H

#include "model/names.h"
#include "model/ranks.h"
#include "model/shifts.h"

/* See pfw_index_recover. Cells stay valid. */
PFW_MUST_USE pfw_status pfw_run_recover(pfw_run *run, pfw_status cause, pfw_error *error);

/* Drops all that was derived from the traces, once the index has changed. Cells stay valid. */
PFW_MUST_USE pfw_status pfw_run_forget_names(pfw_run *run, pfw_error *error);

/* Replaces the run's shifts, as in its options, by some of at least the same hosts. Cells stay
 * valid. After a failure it has its old ones. */
PFW_MUST_USE pfw_status pfw_run_shift(pfw_run *run, const char *shifts, pfw_error *error);

/* NULL until it is cached. It lasts until the run recovers. Both are safe on any thread. */
const void *pfw_run_cached(pfw_run *run, pfw_cached_id id);

/* Takes the value, and gives it back, or an equal one that another thread was quicker with. */
const void *pfw_run_cache(pfw_run *run, pfw_cached_id id, pfw_cached cached);

/* See pfw_check_cancelled. */
PFW_MUST_USE pfw_status pfw_run_check_cancelled(const pfw_run *run, pfw_error *error);

/* Replaces the buffer's contents with the path that opens a trace. NULL if memory is short. */
const char *pfw_run_trace_path(const pfw_run *run, size_t trace, pfw_buffer *path);

/* The field trace. PFW_MISSING if memory is short. Safe on any thread, as is its inverse. */
pfw_cell pfw_run_trace_cell(pfw_run *run, size_t trace);
size_t pfw_run_trace_of(pfw_run *run, pfw_cell cell);

/* The field run. Likewise. */
pfw_cell pfw_run_path_cell(pfw_run *run, size_t trace);

/* Replaces the buffer's contents with one table of each of a trace's extents, end to end. */
PFW_MUST_USE pfw_status pfw_run_trace_table(const pfw_run *run, size_t trace,
                                            pfw_extent_table table, pfw_codec *codec,
                                            pfw_buffer *into, pfw_error *error);

#endif
