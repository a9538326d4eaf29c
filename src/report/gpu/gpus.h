/* The GPUs of a run, and the processes that they work for. A profile gives each device a process of
 * its own, and the profiler some more; none of those is a process of the job. All devices that work
 * for one process count as one GPU. */
#ifndef PFW_REPORT_GPU_GPUS_H
#define PFW_REPORT_GPU_GPUS_H

#include "exec/threads.h"
#include "report/gpu/selected.h"
#include "sketch/intervals.h"
#include "trace/gpu.h"

typedef struct {
    pfw_cell run_dir; /* these three are of the process that it works for */
    pfw_cell rank;
    pfw_cell process;
    const pfw_gpu_fields *fields;
    pfw_bounds life_ns; /* of all its work */

    /* Of its selected work. */
    uint64_t events; /* without those in aggregated rows */
    bool is_aggregated;
    pfw_bounds times_ns;

    /* Of that and the work outside the windows, which bounds the gaps at their edges. */
    uint64_t unclipped_events;
    pfw_bounds unclipped_ns;
    /* From the first start to the last end in each profile, united. Nothing is known in between. */
    pfw_intervals recorded;
} pfw_gpu;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_gpu) list; /* by run_dir and rank */
    pfw_dictionary sources;  /* a trace, a rank and a process */
    PFW_ARRAY(struct pfw_gpu_source) by_source;
    pfw_dictionary devices; /* a run_dir, a rank and a process that is not the job's */
    PFW_ARRAY(pfw_cell) owners;
    pfw_intervals pauses; /* between profiles, in which none records */
} pfw_gpus;

/* Asks nothing unless a selected event is GPU work or a profile's. Free them after a failure too.
 */
PFW_MUST_USE pfw_status pfw_gpus_find(pfw_gpus *gpus, pfw_reporter *reporter, pfw_error *error);
void pfw_gpus_free(pfw_gpus *gpus);

/* The GPU that the work or the launches of a process in a trace are for, or NULL. Safe on any
 * thread. */
const pfw_gpu *pfw_gpu_of(const pfw_gpus *gpus, pfw_cell trace, pfw_cell rank, pfw_cell process);

static inline const pfw_gpu *pfw_gpu_of_series(const pfw_gpus *gpus,
                                               const pfw_resolved_series *series)
{
    return pfw_gpu_of(gpus, series->cells[PFW_FIELD_TRACE], series->cells[PFW_FIELD_RANK],
                      series->cells[PFW_FIELD_PROCESS]);
}

/* Whether a thread is a device's or the profiler's. If so, and owner is not NULL, sets the process
 * that it belongs to. */
bool pfw_is_device_thread(const pfw_gpus *gpus, const pfw_thread *thread, pfw_cell *owner);

/* Takes the pauses out of some windows. False if memory is short. */
PFW_MUST_USE bool pfw_gpus_drop_pauses(const pfw_gpus *gpus, pfw_intervals *windows);

#endif
