/* How each GPU spent its time, from its selected work and inside the selection's windows. */
#ifndef PFW_REPORT_GPU_USAGE_H
#define PFW_REPORT_GPU_USAGE_H

#include "report/gpu/delays.h"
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
    pfw_cell device;
    pfw_cell stream;
    int64_t gaps_ns[PFW_GAP_REASONS];
    bool is_seen; /* it has work or a gap in the windows */
    int64_t until_ns;
    /* The starts of its work; those from first_queued on are later than the last launch. */
    PFW_ARRAY(int64_t) queue;
    size_t first_queued;
} pfw_gpu_stream;

typedef struct {
    const pfw_gpu *gpu;
    pfw_interval time; /* from the first start to the last end */
    int64_t span_ns;
    int64_t idle_ns;
    int64_t compute_ns;
    int64_t communication_ns;
    int64_t exposed_ns;               /* of communication, with no compute beside it */
    int64_t gaps_ns[PFW_GAP_REASONS]; /* in which all streams are idle */
    int64_t unlaunched_ns;            /* of those, before work whose launch was not recorded */
    pfw_interval longest_gaps[PFW_GAP_REASONS]; /* host_wait's ends at the launch. May be empty */
    bool has_launches;
    size_t devices;
    pfw_cell idlest_device;
    int64_t least_busy_ns; /* that device's */

    /* The details. */
    PFW_ARRAY(pfw_gpu_stream) streams;
    pfw_delays delays; /* from the end of each launch to its work's start */
    int64_t median_delay_ns;
    int64_t p99_delay_ns;
    int64_t deepest_queue;
} pfw_gpu_usage;

/* Of the GPUs that have selected work, in their order. Empty when zeroed. */
typedef PFW_ARRAY(pfw_gpu_usage) pfw_gpu_usages;

typedef struct {
    const pfw_gpus *gpus;
    pfw_cell run_dir;     /* missing for all */
    pfw_bounds starts_ns; /* with windows, the time that counts */
    bool wants_details;
} pfw_gpu_question;

/* Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_gpus_measure(pfw_reporter *reporter, pfw_gpu_question question,
                                         pfw_gpu_usages *usages, pfw_error *error);
void pfw_gpu_usages_free(pfw_gpu_usages *usages);

#endif
