/* Hands a rule each process's events in order of their starts, and stores the cells that it sets.
 *
 * Events are recorded in any order, and a process may lie in several traces. So the sweep reads
 * chunks in order of their earliest start, and holds each until its events have ended. Memory grows
 * with the chunks that overlap in time, and not with the run. Processes are swept on all threads.
 */
#ifndef PFW_CONTEXT_SWEEP_H
#define PFW_CONTEXT_SWEEP_H

#include "context/stacks.h"
#include "context/sweep_rule.h"

PFW_MUST_USE pfw_status pfw_sweep_run(pfw_sweep *sweep, const pfw_sweep_rule *rule,
                                      pfw_error *error);

/* A sweep whose outputs the index keeps, as one derived set. */
typedef struct {
    const char
        *name; /* change it with the fields, or sets that are already stored will lack them */
    pfw_field_id fields[PFW_MOST_SWEEP_OUTPUTS]; /* by output */
    /* Adds to texts the names, or for the field stack the stacks, that its cells are numbers of. */
    pfw_status (*run)(pfw_sweep *sweep, pfw_stacks *texts, pfw_error *error);
} pfw_kept_sweep;

#endif
