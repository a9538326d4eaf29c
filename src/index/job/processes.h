/* The processes of some traces, from their process facts: hosts, ranks, units and times. What one
 * trace leaves unsaid of a process comes from the others of its trace folder, the nearest first,
 * since pids repeat across jobs. Read-only once loaded. */
#ifndef PFW_INDEX_JOB_PROCESSES_H
#define PFW_INDEX_JOB_PROCESSES_H

#include "base/number_map.h"
#include "index/format/overview.h"
#include "index/job/timebase.h"
#include "trace/writer.h"

/* A process as one trace knows it. Numbers that it lacks are PFW_MISSING. */
typedef struct {
    uint32_t trace;
    uint32_t directory;      /* the same for the traces that lie side by side */
    uint32_t host;           /* an id of hosts, or PFW_NO_ID */
    uint16_t assumed_powers; /* a bit for each */
    int8_t declared_power;   /* or -1 */
    int8_t coarsest_power;   /* of all that it declared or was read in */
    bool has_events;         /* on the run's clock */
    int64_t pid;
    int64_t stated_rank;
    int64_t parent_pid;
    int64_t first_ns; /* of those events, or 0 */
    int64_t last_ns;
    int64_t stamp; /* as recorded, of an event that was read in an assumed unit */
    bool is_stamp_of_counter;
    bool is_rank_declared; /* and not only in its label */
    uint8_t flags;         /* of its periods of events */

    /* From all the traces. */
    uint8_t fitting_power;
    uint32_t parent; /* in the list; PFW_NO_ID if it is not among these processes */
    int64_t rank;
} pfw_process;

/* Its events count as one. */
static inline pfw_period pfw_process_span(const pfw_process *process)
{
    return (pfw_period){process->first_ns, process->last_ns, .events = process->has_events};
}

static inline bool pfw_process_has_wrong_unit(const pfw_process *process)
{
    return process->assumed_powers && process->assumed_powers != 1U << process->fitting_power;
}

/* Empty when zeroed. Runs of very many traces have one process in each, so little is kept for such.
 */
typedef struct pfw_processes {
    const pfw_indexed_trace *traces;
    size_t trace_count;
    PFW_ARRAY(pfw_process) list; /* in trace order */
    pfw_dictionary hosts;        /* references: plain, or hashes that no HH record names */
    pfw_dictionary host_names;   /* fewer than the hosts where ranks of an import share a node */
    pfw_timebase timebase;       /* without its periods */

    pfw_dictionary directories;
    PFW_ARRAY(uint32_t) directory_of_trace;
    PFW_ARRAY(uint32_t) first_of_trace; /* in the list */
    pfw_number_map later_processes;     /* those past the first few of their trace */
    pfw_number_map hosts_by_key;
    bool has_hosts_by_pid;
} pfw_processes;

/* The traces must outlive the processes. Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_processes_load(pfw_processes *processes,
                                           const pfw_indexed_trace *traces, size_t trace_count,
                                           pfw_error *error);
void pfw_processes_free(pfw_processes *processes);

/* The two halves of pfw_processes_load. Between them the timebase has its periods, in trace order.
 */
PFW_MUST_USE pfw_status pfw_processes_read(pfw_processes *processes,
                                           const pfw_indexed_trace *traces, size_t trace_count,
                                           pfw_error *error);
PFW_MUST_USE pfw_status pfw_processes_settle(pfw_processes *processes, pfw_error *error);

/* As the field host has it. */
static inline pfw_bytes pfw_processes_host_name(const pfw_processes *processes, uint32_t host)
{
    pfw_bytes reference = processes->hosts.keys.items[host];

    return pfw_host_without_rank(pfw_bytes_after(reference, pfw_bytes_starts_with(reference, "=")));
}

static inline uint32_t pfw_processes_host_name_id(const pfw_processes *processes, uint32_t host)
{
    return pfw_dictionary_find(&processes->host_names, pfw_processes_host_name(processes, host));
}

/* As pfw_processes_load, and ready for pfw_processes_identify to be asked about anything. */
PFW_MUST_USE pfw_status pfw_processes_load_for_lookups(pfw_processes *processes,
                                                       const pfw_indexed_trace *traces,
                                                       size_t trace_count, pfw_error *error);

/* Fills in the host and the rank. With an empty reference, the host is what the pid declared. */
void pfw_processes_identify(const pfw_processes *processes, size_t trace,
                            pfw_process_identity *identity);

/* Sets each record's identities, in storage (identities.c). False if memory is short. */
bool pfw_processes_store_identities(const pfw_processes *processes, pfw_arena *storage);

/* NULL if the trace has neither an event nor a fact of it. */
const pfw_process *pfw_processes_find(const pfw_processes *processes, size_t trace, int64_t pid,
                                      uint32_t host);

/* Sets what comes from all the traces (lineage.c). False if memory is short. */
bool pfw_processes_relate(pfw_processes *processes);

/* R and N in a name such as "trace-R-of-N.pfw"; false if it is no such name. */
bool pfw_rank_in_name(const char *path, int64_t *rank, int64_t *size);

#endif
