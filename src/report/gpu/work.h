/* The selected work of one GPU in the order of its starts, each piece with its launch, whether or
 * not that is selected. It is read a slice of time after another, so memory stays flat. */
#ifndef PFW_REPORT_GPU_WORK_H
#define PFW_REPORT_GPU_WORK_H

#include "report/gpu/gpus.h"

typedef struct {
    pfw_interval time;
    pfw_interval launch; /* both ends are PFW_MISSING if it was not recorded */
    pfw_cell correlation;
    pfw_cell device;
    pfw_cell stream;
    pfw_work_type type;
} pfw_gpu_work;

typedef struct {
    const pfw_gpus *gpus;
    const pfw_gpu *gpu;
    pfw_bounds starts_ns;
    bool (*take)(void *context, const pfw_gpu_work *work); /* false if memory is short */
    void *context;
} pfw_gpu_work_request;

/* Aggregated rows take no part. */
PFW_MUST_USE pfw_status pfw_gpu_work_read(pfw_reporter *reporter,
                                          const pfw_gpu_work_request *request, pfw_error *error);

#endif
