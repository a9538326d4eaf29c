/* From a scan's batches to slices. */
#ifndef PFW_EXEC_NEST_BATCH_H
#define PFW_EXEC_NEST_BATCH_H

#include "context/nest.h"
#include "exec/threads.h"

/* Reading slices, in an operator that comes right after this projection. The keys are those of
 * pfw_run_argument_keys. */
void pfw_plan_project_slices(pfw_plan *plan, const pfw_table *argument_keys);

/* It lasts as long as its batch. */
typedef struct {
    const pfw_batch *batch;
    pfw_slice *slices; /* one for each row */
    const uint32_t *parts;
    const pfw_cell *tids;
    bool has_one_process;
} pfw_slice_batch;

PFW_MUST_USE pfw_status pfw_slice_batch_load(pfw_batch *batch, pfw_schema schema,
                                             pfw_slice_batch *loaded, pfw_error *error);

/* Sets the thread of a row, and returns the next row that is on another, or the count. */
size_t pfw_slice_batch_thread(const pfw_slice_batch *loaded, size_t row, pfw_thread *thread);

#endif
