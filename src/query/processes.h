/* The hosts and ranks of a run's processes, from the facts of as few traces as will do.
 * Safe on any thread. */
#ifndef PFW_QUERY_PROCESSES_H
#define PFW_QUERY_PROCESSES_H

#include <pthread.h>

#include "pfw/run.h"

typedef struct pfw_processes pfw_processes;

/* NULL if memory is short. */
pfw_processes *pfw_processes_open(pfw_run *run);
void pfw_processes_close(pfw_processes *processes);

/* A process as one trace knows it. The pid and the host may be missing. */
typedef struct {
    size_t trace;
    pfw_cell pid;
    pfw_cell host;
} pfw_process;

/* Sets the host that a reference names or, if that is empty, that the process declared. */
PFW_MUST_USE pfw_status pfw_processes_host(pfw_processes *processes, pfw_process *process,
                                           pfw_bytes reference, pfw_error *error);

/* Its own declared rank, else its parent's, else the one in its trace's name, else missing. */
PFW_MUST_USE pfw_status pfw_processes_rank(pfw_processes *processes, pfw_process process,
                                           pfw_cell *rank, pfw_error *error);

#endif
