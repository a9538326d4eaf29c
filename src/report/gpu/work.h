/* The selected work of each GPU, in or outside the windows, in the order of its starts, each piece
 * with its launch, whether or not that is selected. It reads a few GPUs, or a slice of one's time,
 * at once: memory stays flat.
 */
#ifndef PFW_REPORT_GPU_WORK_H
#define PFW_REPORT_GPU_WORK_H

#include "report/gpu/slice.h"

typedef struct {
    const pfw_gpus *gpus;
    size_t first; /* the places in their list that are wanted */
    size_t end;
    pfw_bounds starts_ns;
    /* On any thread, but on one at a time for each place. The items of the pairs are pieces of
     * pfw_gpu_work, and more may follow unless is_last. */
    pfw_status (*take)(void *context, size_t place, const pfw_pair *work, size_t count,
                       bool is_last, pfw_error *error);
    void *context;
} pfw_gpu_work_request;

/* Aggregated rows take no part. */
PFW_MUST_USE pfw_status pfw_gpu_work_read(pfw_reporter *reporter,
                                          const pfw_gpu_work_request *request, pfw_error *error);

#endif
