/* The hosts and ranks of a run's processes as cells, mostly from the identities in one trace's
 * record. Safe on any thread. */
#ifndef PFW_MODEL_RANKS_H
#define PFW_MODEL_RANKS_H

#include "pfw/run.h"
#include "pfw/table.h"

/* All the processes, loaded when a record does not list the one that is asked for. */
typedef struct pfw_ranks pfw_ranks;

/* NULL if memory is short. */
pfw_ranks *pfw_ranks_open(void);
void pfw_ranks_close(pfw_ranks *ranks);

/* Who recorded some events. The pid, the host and the rank may be missing. */
typedef struct {
    size_t trace;
    pfw_cell pid;
    pfw_bytes reference; /* to its host; may be empty */
    pfw_cell host;
    pfw_cell rank;
} pfw_producer;

/* Sets the host and, if wanted, the rank. */
PFW_MUST_USE pfw_status pfw_run_identify(pfw_run *run, pfw_producer *producer, bool wants_rank,
                                         pfw_error *error);

#endif
