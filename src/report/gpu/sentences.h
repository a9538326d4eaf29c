/* The use of GPUs in words, which last until the current report returns. */
#ifndef PFW_REPORT_GPU_SENTENCES_H
#define PFW_REPORT_GPU_SENTENCES_H

#include "report/gpu/usage.h"

/* "the GPU of rank 3" */
const char *pfw_gpu_label(pfw_reporter *reporter, const pfw_gpu *gpu);

/* "Of its 1.23 s, the average GPU computes for 20%, ..." NULL if none has a span. */
const char *pfw_gpus_describe(pfw_reporter *reporter, const pfw_gpu_usage *usages, size_t count);

/* "Compute hides 17% of communication, ..." NULL if there is none. */
const char *pfw_gpus_describe_overlap(pfw_reporter *reporter, const pfw_gpu_usage *usages,
                                      size_t count);

/* Tells of the idlest device among those that share a process. NULL if none does. */
const char *pfw_gpus_describe_devices(pfw_reporter *reporter, const pfw_gpu_usage *usages,
                                      size_t count);

/* The reason that has most of a GPU's idle time. */
pfw_gap_reason pfw_gpu_main_reason(const pfw_gpu_usage *usage);

/* False where work without a launch may have put that time under the wrong reason. */
bool pfw_gpu_knows_reason(const pfw_gpu_usage *usage);

/* Sentences on why a GPU was idle: its main reason, and the longest gap that has it. */
PFW_MUST_USE pfw_status pfw_gpu_explain_idle(pfw_reporter *reporter, const pfw_gpu_usage *usage,
                                             const char **sentences, pfw_error *error);

const char *pfw_short_kernel_name(pfw_reporter *reporter, const char *name);

#endif
