/* The launches of one rank's GPU work, by their correlation. */
#ifndef PFW_CONTEXT_LAUNCHES_H
#define PFW_CONTEXT_LAUNCHES_H

#include "base/dictionary.h"
#include "pfw/run.h"
#include "trace/gpu.h"

typedef struct {
    bool
        has_launches; /* and work too. In any other run, a category such as kernel is just a name */
    bool has_operators; /* of PyTorch */
} pfw_gpu_content;

/* From the names in the catalog. */
pfw_gpu_content pfw_run_gpu_content(const pfw_run *run);

/* What an event hands down to a child. */
typedef struct {
    size_t depth; /* the child's */
    uint64_t name;
    pfw_cell value;
} pfw_inheritance;

typedef struct {
    pfw_cell pid;
    pfw_cell correlation;
    pfw_cell trace;
} pfw_launch_key;

/* Empty when zeroed. */
typedef struct {
    /* By key. The first launch of a pid and a correlation has no trace in its key. */
    pfw_dictionary numbers;
    PFW_ARRAY(struct pfw_launch) items;
    PFW_ARRAY(pfw_cell) pids; /* ascending */
} pfw_launches;

void pfw_launches_free(pfw_launches *launches);

/* Of a process's launches with one correlation in one trace, the last counts, which is the
 * innermost. False if memory is short. */
PFW_MUST_USE bool pfw_launches_add(pfw_launches *launches, pfw_launch_key key,
                                   pfw_inheritance inheritance);

/* For work of this pid: a launch of the same, if that launches any; else of the lowest pid that has
 * one. Profiles repeat correlations, so one in the work's own trace comes first. NULL if there is
 * none. */
const pfw_inheritance *pfw_launches_find(const pfw_launches *launches, pfw_launch_key work);

#endif
