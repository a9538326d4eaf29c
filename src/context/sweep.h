/* Hands a rule each process's events in order of their starts, and stores the cells that it sets.
 *
 * Events are recorded in any order, and a process may lie in several traces. So the sweep reads
 * chunks in order of their earliest start, and holds each until its events have ended. Memory grows
 * with the chunks that overlap in time, and not with the run. Processes are swept on all threads.
 */
#ifndef PFW_CONTEXT_SWEEP_H
#define PFW_CONTEXT_SWEEP_H

#include "context/sweep_rule.h"

PFW_MUST_USE pfw_status pfw_sweep_run(pfw_sweep *sweep, const pfw_sweep_rule *rule,
                                      pfw_error *error);

#endif
