/* The launches of one rank's GPU work, by their correlation. */
#ifndef PFW_CONTEXT_LAUNCHES_H
#define PFW_CONTEXT_LAUNCHES_H

#include "base/dictionary.h"
#include "pfw/run.h"
#include "trace/gpu.h"

/* Whether the run has both work and launches. In any other, a category such as kernel is just a
 * name. */
PFW_MUST_USE pfw_status pfw_run_has_launches(pfw_run *run, bool *has_launches, pfw_error *error);

/* Whether it has any of PyTorch's. */
PFW_MUST_USE pfw_status pfw_run_has_operators(pfw_run *run, bool *has_operators, pfw_error *error);

/* What an event hands down to a child. */
typedef struct {
    size_t depth; /* the child's */
    uint64_t name;
    pfw_cell value;
} pfw_heritage;

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary numbers; /* by pid and correlation */
    PFW_ARRAY(pfw_heritage) items;
    PFW_ARRAY(pfw_cell) pids; /* ascending */
} pfw_launches;

void pfw_launches_free(pfw_launches *launches);

/* Of a process's launches with one correlation, the last counts, which is the innermost. False if
 * memory is short. */
PFW_MUST_USE bool pfw_launches_add(pfw_launches *launches, pfw_cell pid, pfw_cell correlation,
                                   pfw_heritage heritage);

/* For work of this pid: a launch of the same, if that launches any; else of the lowest pid that has
 * one. NULL if there is none. */
const pfw_heritage *pfw_launches_find(const pfw_launches *launches, pfw_cell pid,
                                      pfw_cell correlation);

#endif
