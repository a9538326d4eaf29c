/* A schedule that repeats writes a PyTorch profile for each cycle: of the same processes, and with
 * later steps. A rerun counts its steps from the start again, even where it gets the same pids. */
#ifndef PFW_INDEX_JOB_CYCLES_H
#define PFW_INDEX_JOB_CYCLES_H

#include "index/job/processes.h"

/* Whether the trace of process is a later cycle than that of before, in the same job. */
bool pfw_is_next_cycle(const pfw_processes *processes, const pfw_process *process,
                       const pfw_process *before);

#endif
