/* How much memory the operators of a plan may hold. */
#ifndef PFW_EXEC_MEMORY_H
#define PFW_EXEC_MEMORY_H

#include "pfw/plan.h"

/* What each operator that can spill gets of the run's memory_bytes, or of its default. */
uint64_t pfw_operator_memory(const pfw_run *run, const pfw_plan *plan);

#endif
