/* The processes whose events an export may hold, with their metadata. Read-only once loaded. */
#ifndef PFW_WRITE_PROCESS_LIST_H
#define PFW_WRITE_PROCESS_LIST_H

#include "base/dictionary.h"
#include "pfw/query.h"

/* A row of pfw_run_metadata. */
typedef struct pfw_fact_row {
    pfw_cell host;
    pfw_cell pid;
    pfw_cell tid;
    pfw_cell process;
    pfw_cell trace;
    pfw_bytes record;
    pfw_bytes name;
    pfw_bytes value;
    pfw_bytes json;                  /* as recorded, if its kind is not known; else empty */
    pfw_bytes hashes;                /* that json uses: wire kinds, JSON values and names */
    bool is_owned;                   /* by one of the processes */
    const struct pfw_fact_row *next; /* of the same host and pid */
} pfw_fact_row;

typedef struct {
    pfw_cell host;
    pfw_cell pid;
    pfw_cell rank;
    pfw_cell process;
    pfw_cell trace;       /* the first that has its events */
    pfw_bytes host_name;  /* as declared, so with any PFW_RANK_MARK; empty if it has no host */
    pfw_bytes name;       /* the text of process; empty without a pid */
    uint32_t host_number; /* of host_name */
    bool is_imported;     /* and not from Paraver */
    const pfw_fact_row *facts;
    size_t first_with_pid;  /* the first process that has its pid, maybe itself */
    bool shares_pid;        /* with another process */
    bool pid_lacks_host;    /* some process with its pid has no host */
    bool repeats_with_rank; /* an earlier process differs from it only in rank */
} pfw_export_process;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_export_process) list; /* in order of rank, host and pid */
    PFW_ARRAY(pfw_fact_row) facts;
    pfw_cell some_trace; /* one that has selected events */
    bool has_nanoseconds;
    int64_t first_ns;     /* the earliest start, but none before the run's origin */
    pfw_dictionary hosts; /* each host_name */
    pfw_dictionary ids;
    pfw_arena storage;
} pfw_process_list;

/* Adds the processes of a selection. */
PFW_MUST_USE pfw_status pfw_process_list_add(pfw_process_list *processes, pfw_run *run,
                                             const pfw_selection *selection, pfw_error *error);

/* Once all are added: finds their metadata, and which of them share a pid. */
PFW_MUST_USE pfw_status pfw_process_list_describe(pfw_process_list *processes, pfw_run *run,
                                                  pfw_error *error);

/* NULL if there is none. */
const pfw_export_process *pfw_process_list_find(const pfw_process_list *processes, pfw_cell host,
                                                pfw_cell pid, pfw_cell rank);

void pfw_process_list_free(pfw_process_list *processes);

#endif
