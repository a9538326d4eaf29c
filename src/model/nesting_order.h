/* Which of two events with equal intervals a process's producer writes as the outer. DFTracer
 * writes a call when it ends, so the later; so does pfw-import with Paraver's regions. Chrome JSON
 * has the earlier. */
#ifndef PFW_MODEL_NESTING_ORDER_H
#define PFW_MODEL_NESTING_ORDER_H

#include "model/run_traces.h"

/* The first call for a trace reads its process facts. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_run_writes_outer_first(pfw_run *run, size_t trace, pfw_cell pid,
                                                   bool *is_outer_first, pfw_error *error);

#endif
