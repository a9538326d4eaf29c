/* The processes of some traces, from their process facts: hosts, ranks, units and times. What one
 * trace leaves unsaid of a process comes from the others, the nearest first, since pids repeat
 * across jobs. Read-only once loaded. */
#ifndef PFW_INDEX_JOB_PROCESSES_H
#define PFW_INDEX_JOB_PROCESSES_H

#include "base/dictionary.h"
#include "index/format/record.h"
#include "index/job/timebase.h"

/* A process as one trace knows it. Numbers that it lacks are PFW_MISSING. */
typedef struct {
    size_t trace;
    uint32_t directory; /* the same for the traces of one folder */
    uint32_t host;      /* an id of hosts, or PFW_NO_ID */
    int64_t pid;
    int64_t stated_rank;
    bool is_rank_declared; /* and not only in its label */
    int64_t parent_pid;
    unsigned flags;    /* of its periods of events */
    pfw_period period; /* of its events on the run's clock */

    int declared_power;      /* or -1 */
    unsigned assumed_powers; /* a bit for each */
    int64_t stamp;           /* as recorded, of an event that was read in an assumed unit */
    bool is_stamp_of_counter;

    /* From all the traces. */
    int64_t rank;
    bool has_parent; /* among these processes */
    int fitting_power;
} pfw_process;

static inline bool pfw_process_has_wrong_unit(const pfw_process *process)
{
    return process->assumed_powers && process->assumed_powers != 1U << process->fitting_power;
}

/* Empty when zeroed. */
typedef struct {
    const pfw_indexed_trace *traces;
    size_t trace_count;
    PFW_ARRAY(pfw_process) list; /* in trace order */
    pfw_dictionary hosts;        /* references: plain, or hashes that no HH record names */
    pfw_timebase timebase;

    pfw_dictionary directories;
    PFW_ARRAY(uint32_t) directory_of_trace;
    pfw_dictionary ids; /* of the list */
    pfw_dictionary host_keys;
    PFW_ARRAY(uint32_t) host_by_key;
} pfw_processes;

/* The traces must outlive the processes. Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_processes_load(pfw_processes *processes,
                                           const pfw_indexed_trace *traces, size_t trace_count,
                                           pfw_error *error);
void pfw_processes_free(pfw_processes *processes);

/* The host that a reference in a trace names or, if it is empty, that the process declared. */
uint32_t pfw_processes_host(const pfw_processes *processes, size_t trace, int64_t pid,
                            pfw_bytes reference);

/* NULL if the trace has neither an event nor a fact of it. */
const pfw_process *pfw_processes_find(const pfw_processes *processes, size_t trace, int64_t pid,
                                      uint32_t host);

/* Sets what comes from all the traces (lineage.c). False if memory is short. */
bool pfw_processes_relate(pfw_processes *processes);

/* R and N in a name such as "trace-R-of-N.pfw"; false if it is no such name. */
bool pfw_rank_in_name(const char *path, int64_t *rank, int64_t *size);

#endif
