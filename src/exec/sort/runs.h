/* The sorted runs of one sort. A full buffer becomes a run in memory. When those fill their share
 * of it they are merged into one run on disk, and when those are many they are merged in turn.
 * With a limit, all are merged whenever that drops enough rows, which moves the threshold. */
#ifndef PFW_EXEC_SORT_RUNS_H
#define PFW_EXEC_SORT_RUNS_H

#include "exec/sort/merge.h"
#include "exec/sort/threshold.h"

typedef struct pfw_sort_runs pfw_sort_runs;

/* The threshold is NULL if there is no limit. NULL if memory is short. */
pfw_sort_runs *pfw_sort_runs_open(pfw_sort_shared *shared, pfw_threshold *threshold);
void pfw_sort_runs_close(pfw_sort_runs *self);

/* Safe on any thread, as are the next two. */
size_t pfw_sort_runs_count(const pfw_sort_runs *self);

/* Takes the next place in the order of runs, which decides ties. The caller must then fill it. */
PFW_MUST_USE pfw_status pfw_sort_runs_begin(pfw_sort_runs *self, pfw_sorted_run **run,
                                            pfw_error *error);
PFW_MUST_USE pfw_status pfw_sort_runs_fill(pfw_sort_runs *self, pfw_sorted_run *run,
                                           pfw_sort_buffer *rows, pfw_error *error);

/* Merges them all; the runs in merging are ignored. */
PFW_MUST_USE pfw_status pfw_sort_runs_merge(pfw_sort_runs *self, pfw_merging merging,
                                            pfw_error *error);

/* Writes the rows of a merge's batch as pages, to the batch's own bytes. */
PFW_MUST_USE pfw_status pfw_sort_write_batch(pfw_sort_buffer *batch, pfw_error *error);

#endif
