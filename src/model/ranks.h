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
    pfw_cell declared_host; /* the same, but with any PFW_RANK_MARK */
} pfw_producer;

/* Sets the host and, if wanted, the rank. */
PFW_MUST_USE pfw_status pfw_run_identify(pfw_run *run, pfw_producer *producer, bool wants_rank,
                                         pfw_error *error);

/* The field process of an identified producer: "host:pid", "host/rank3:pid" for an imported rank,
 * or the pid alone. */
PFW_MUST_USE pfw_status pfw_run_name_process(pfw_run *run, const pfw_producer *producer,
                                             pfw_cell *cell, pfw_error *error);

/* Visits the name of each host, as the field host has it. */
PFW_MUST_USE pfw_status pfw_run_visit_hosts(pfw_run *run,
                                            void (*visit)(void *context, pfw_bytes host),
                                            void *context, pfw_error *error);

/* A process without a rank, and its parent, which is on the same host. */
typedef struct {
    pfw_cell run_dir;
    pfw_cell host;
    pfw_cell pid;
    pfw_cell parent_pid;
} pfw_child;

typedef pfw_status pfw_child_visitor(void *context, const pfw_child *child, pfw_error *error);

/* Visits each such process whose parent is in the run, once for each of its traces. */
PFW_MUST_USE pfw_status pfw_run_visit_children(pfw_run *run, pfw_child_visitor *visit,
                                               void *context, pfw_error *error);

#endif
