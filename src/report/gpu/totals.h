/* The tables of the GPU report that add up work by its name or its operator. */
#ifndef PFW_REPORT_GPU_TOTALS_H
#define PFW_REPORT_GPU_TOTALS_H

#include "report/clip.h"
#include "report/gpu/gpus.h"

/* Each adds its section. */
PFW_MUST_USE pfw_status pfw_gpu_add_kernels(pfw_reporter *reporter, const pfw_clip *clip,
                                            pfw_error *error);
PFW_MUST_USE pfw_status pfw_gpu_add_operators(pfw_reporter *reporter, const pfw_clip *clip,
                                              pfw_error *error);

/* Gives the columns gpu, which is a place in the list, direction, count, bytes, time and bandwidth.
 */
PFW_MUST_USE pfw_status pfw_gpu_sum_copies(pfw_reporter *reporter, const pfw_gpus *gpus,
                                           const pfw_clip *clip, pfw_table **copies,
                                           pfw_error *error);

#endif
