/* How one GPU spent its time, from its selected work and inside the selection's windows. */
#ifndef PFW_REPORT_GPU_USAGE_H
#define PFW_REPORT_GPU_USAGE_H

#include "report/gpu/gpus.h"

/* Why a gap lies before a piece of work. */
typedef enum {
    PFW_HOST_WAIT,   /* its launch starts after the last work has ended */
    PFW_KERNEL_WAIT, /* else, the gap is as short as between any two kernels */
    PFW_OTHER_WAIT,
    PFW_GAP_REASONS
} pfw_gap_reason;

extern const char *const PFW_GAP_REASON_NAMES[PFW_GAP_REASONS];

typedef struct {
    const pfw_gpu *gpu;
    pfw_interval time; /* from the first start to the last end */
    int64_t span_ns;
    int64_t idle_ns;
    int64_t compute_ns;
    int64_t communication_ns;
    int64_t exposed_ns;               /* of communication, with no compute beside it */
    int64_t gaps_ns[PFW_GAP_REASONS]; /* in which all streams are idle */
    pfw_interval longest_gap;
    bool has_launches;
} pfw_gpu_usage;

typedef struct {
    pfw_cell device;
    pfw_cell stream;
    int64_t gaps_ns[PFW_GAP_REASONS];
    int64_t until_ns;
    /* The starts of its work; those from first_queued on are later than the last launch. */
    PFW_ARRAY(int64_t) queue;
    size_t first_queued;
} pfw_gpu_stream;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_gpu_stream) streams;
    PFW_ARRAY(pfw_cell) delays_ns; /* from the end of each launch to its work's start */
    int64_t deepest_queue;
} pfw_gpu_details;

void pfw_gpu_details_free(pfw_gpu_details *details);

/* Fills a usage that is zeroed but for its GPU, from the work that starts within the bounds. The
 * details may be NULL. */
PFW_MUST_USE pfw_status pfw_gpu_measure(pfw_reporter *reporter, const pfw_gpus *gpus,
                                        pfw_bounds starts_ns, pfw_gpu_usage *usage,
                                        pfw_gpu_details *details, pfw_error *error);

#endif
