#include "index/job/processes.h"

#include "base/hash.h"
#include "trace/series.h"

/* Stands for the host of a pid that several hosts have. */
#define SEVERAL_HOSTS (PFW_NO_ID - 1)

/* What a host can be looked up by, each with a number that says where. */
typedef enum {
    HASH_IN_TRACE,
    HASH_IN_RUN,
    PID_IN_TRACE,
    PID_IN_DIRECTORY,
} host_scope;

typedef struct {
    uint64_t scope;
    uint64_t place;
    uint64_t value;
} host_key;

void pfw_processes_free(pfw_processes *processes)
{
    free(processes->list.items);
    pfw_dictionary_free(&processes->hosts);
    free(processes->timebase.periods.items);
    pfw_dictionary_free(&processes->directories);
    free(processes->directory_of_trace.items);
    pfw_dictionary_free(&processes->ids);
    pfw_dictionary_free(&processes->host_keys);
    free(processes->host_by_key.items);
    *processes = (pfw_processes){0};
}

static uint32_t host_by(const pfw_processes *processes, host_key key)
{
    uint32_t id = pfw_dictionary_find(&processes->host_keys, PFW_BYTES_OF_VALUE(key));

    return id == PFW_NO_ID ? PFW_NO_ID : processes->host_by_key.items[id];
}

uint32_t pfw_processes_host(const pfw_processes *processes, size_t trace, int64_t pid,
                            pfw_bytes reference)
{
    uint32_t host;

    if (!reference.length) {
        uint32_t directory = processes->directory_of_trace.items[trace];

        host = host_by(processes, (host_key){PID_IN_TRACE, trace, (uint64_t)pid});
        if (host == PFW_NO_ID)
            host = host_by(processes, (host_key){PID_IN_DIRECTORY, directory, (uint64_t)pid});
        return host == SEVERAL_HOSTS ? PFW_NO_ID : host;
    }

    uint64_t hash = pfw_hash(reference, 0);
    host = host_by(processes, (host_key){HASH_IN_TRACE, trace, hash});
    if (host == PFW_NO_ID)
        host = host_by(processes, (host_key){HASH_IN_RUN, 0, hash});
    return host != PFW_NO_ID ? host : pfw_dictionary_find(&processes->hosts, reference);
}

/* The first declaration holds. */
static bool declare_host(pfw_processes *processes, host_key key, uint32_t host)
{
    uint32_t id = pfw_dictionary_add(&processes->host_keys, PFW_BYTES_OF_VALUE(key));

    if (id == PFW_NO_ID || id == processes->host_by_key.count)
        return id != PFW_NO_ID && PFW_PUSH(processes->host_by_key, host);
    if (key.scope == PID_IN_DIRECTORY && processes->host_by_key.items[id] != host)
        processes->host_by_key.items[id] = SEVERAL_HOSTS;
    return true;
}

static bool add_host_fact(pfw_processes *processes, size_t trace, const pfw_process_fact *fact)
{
    if (fact->kind != PFW_FACT_HOST)
        return true;

    uint32_t directory = processes->directory_of_trace.items[trace];
    uint32_t host = pfw_dictionary_add(&processes->hosts, fact->name);
    uint64_t hash = pfw_hash(fact->host, 0);

    return host != PFW_NO_ID &&
           declare_host(processes, (host_key){HASH_IN_TRACE, trace, hash}, host) &&
           declare_host(processes, (host_key){HASH_IN_RUN, 0, hash}, host) &&
           declare_host(processes, (host_key){PID_IN_TRACE, trace, (uint64_t)fact->pid}, host) &&
           declare_host(processes, (host_key){PID_IN_DIRECTORY, directory, (uint64_t)fact->pid},
                        host);
}

const pfw_process *pfw_processes_find(const pfw_processes *processes, size_t trace, int64_t pid,
                                      uint32_t host)
{
    uint64_t key[] = {trace, (uint64_t)pid, host};
    uint32_t id = pfw_dictionary_find(&processes->ids, PFW_BYTES_OF_VALUE(key));

    return id == PFW_NO_ID ? NULL : &processes->list.items[id];
}

/* The process that a fact is about, new or old. NULL if memory is short. */
static pfw_process *process_of(pfw_processes *processes, size_t trace, const pfw_process_fact *fact)
{
    uint32_t host = pfw_processes_host(processes, trace, fact->pid, fact->host);

    if (host == PFW_NO_ID && fact->host.length &&
        (host = pfw_dictionary_add(&processes->hosts, fact->host)) == PFW_NO_ID)
        return NULL;

    uint64_t key[] = {trace, (uint64_t)fact->pid, host};
    uint32_t id = pfw_dictionary_add(&processes->ids, PFW_BYTES_OF_VALUE(key));
    pfw_process added = {.trace = trace,
                         .directory = processes->directory_of_trace.items[trace],
                         .host = host,
                         .pid = fact->pid,
                         .stated_rank = PFW_MISSING,
                         .parent_pid = PFW_MISSING,
                         .declared_power = -1};

    if (id == PFW_NO_ID || (id == processes->list.count && !PFW_PUSH(processes->list, added)))
        return NULL;
    return &processes->list.items[id];
}

/* Of two statements of one kind, the first holds. */
static void add_statement(pfw_process *process, const pfw_process_fact *fact)
{
    if ((fact->kind == PFW_FACT_RANK && !process->is_rank_declared) ||
        (fact->kind == PFW_FACT_RANK_LABEL && process->stated_rank == PFW_MISSING)) {
        process->stated_rank = fact->value;
        process->is_rank_declared = fact->kind == PFW_FACT_RANK;
    } else if (fact->kind == PFW_FACT_PARENT && process->parent_pid == PFW_MISSING) {
        process->parent_pid = fact->value;
    } else if (fact->kind == PFW_FACT_UNIT && process->declared_power < 0) {
        process->declared_power = fact->power;
    } else if (fact->kind == PFW_FACT_ASSUMED_UNIT) {
        if (!process->assumed_powers) {
            process->stamp = fact->value;
            process->is_stamp_of_counter = fact->flags & PFW_FACT_OF_COUNTERS;
        }
        process->assumed_powers |= 1U << fact->power;
    }
}

static bool add_fact(pfw_processes *processes, size_t trace, const pfw_process_fact *fact)
{
    if (fact->kind == PFW_FACT_HOST)
        return true;

    pfw_process *process = process_of(processes, trace, fact);
    if (!process)
        return false;
    if (fact->kind != PFW_FACT_PERIOD && fact->kind != PFW_FACT_ORIGIN) {
        add_statement(process, fact);
        return true;
    }
    process->flags |= fact->flags & (PFW_FACT_HAS_START | PFW_FACT_HAS_LOOP);
    return pfw_timebase_add(&processes->timebase, trace, (size_t)(process - processes->list.items),
                            fact);
}

typedef bool fact_visitor(pfw_processes *processes, size_t trace, const pfw_process_fact *fact);

static bool visit_facts(pfw_processes *processes, fact_visitor *visit)
{
    for (size_t trace = 0; trace < processes->trace_count; trace++) {
        const pfw_trace_record *record = processes->traces[trace].record;

        for (size_t at = 0; at < record->extent_count; at++) {
            pfw_wire in = pfw_wire_over(record->extents[at].processes);

            for (pfw_process_fact fact = {0}; pfw_process_fact_next(&in, &fact);) {
                if (!visit(processes, trace, &fact))
                    return false;
            }
        }
    }
    return true;
}

static bool number_directories(pfw_processes *processes)
{
    pfw_buffer path = {0};
    bool is_done = true;

    for (size_t trace = 0; is_done && trace < processes->trace_count; trace++) {
        const char *name = processes->traces[trace].record->name;
        const char *slash = strrchr(name, '/');

        path.length = 0;
        pfw_buffer_add_text(&path, processes->traces[trace].folder->prefix);
        pfw_buffer_add(&path, (pfw_bytes){name, slash ? (size_t)(slash - name) : 0});

        uint32_t directory = pfw_dictionary_add(&processes->directories, pfw_buffer_bytes(&path));
        is_done = !path.failed && directory != PFW_NO_ID &&
                  PFW_PUSH(processes->directory_of_trace, directory);
    }
    pfw_buffer_free(&path);
    return is_done;
}

pfw_status pfw_processes_load(pfw_processes *processes, const pfw_indexed_trace *traces,
                              size_t trace_count, pfw_error *error)
{
    processes->traces = traces;
    processes->trace_count = trace_count;
    if (!number_directories(processes) || !visit_facts(processes, add_host_fact) ||
        !visit_facts(processes, add_fact))
        return pfw_fail_memory(error);

    pfw_timebase_settle(&processes->timebase);
    for (size_t at = 0; at < processes->timebase.periods.count; at++) {
        const pfw_placed_period *placed = &processes->timebase.periods.items[at];

        if (placed->standing == PFW_PERIOD_ON_CLOCK && !placed->is_of_counters)
            pfw_period_merge(&processes->list.items[placed->process].period, placed->period);
    }
    return pfw_processes_relate(processes) ? PFW_OK : pfw_fail_memory(error);
}
