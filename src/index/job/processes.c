#include "index/job/processes.h"

#include "base/hash.h"
#include "index/format/fact_cursor.h"
#include "trace/series.h"

/* Stands for the host of a pid that several hosts have. */
#define SEVERAL_HOSTS (PFW_NO_ID - 1)

enum {
    FIRST_FEW = 8 /* this many processes of a trace are searched one by one */
};

/* What a host can be looked up by, each with a number that says where. */
typedef enum {
    HASH_IN_TRACE, /* only where it differs from its trace folder's */
    HASH_IN_FOLDER,
    LATEST_TRACE_OF_HASH, /* gives no host, but the last trace so far to declare the hash */
    PID_IN_TRACE,
    PID_IN_DIRECTORY,
    WHOLE_TRACE,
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
    pfw_dictionary_free(&processes->host_names);
    free(processes->timebase.periods.items);
    pfw_dictionary_free(&processes->directories);
    free(processes->directory_of_trace.items);
    free(processes->first_of_trace.items);
    pfw_number_map_free(&processes->later_processes);
    pfw_number_map_free(&processes->hosts_by_key);
    *processes = (pfw_processes){0};
}

static uint32_t host_by(const pfw_processes *processes, host_key key)
{
    return pfw_number_map_get(&processes->hosts_by_key, PFW_BYTES_OF_VALUE(key));
}

static host_key hash_in_folder(const pfw_processes *processes, size_t trace, uint64_t hash)
{
    return (host_key){HASH_IN_FOLDER, (uintptr_t)processes->traces[trace].folder, hash};
}

/* The host that a reference in a trace names or, if it is empty, that the process declared. */
static uint32_t find_host(const pfw_processes *processes, size_t trace, int64_t pid,
                          pfw_bytes reference)
{
    uint32_t host;

    if (!reference.length) {
        uint32_t directory = processes->directory_of_trace.items[trace];

        host = host_by(processes, (host_key){PID_IN_TRACE, trace, (uint64_t)pid});
        if (host == PFW_NO_ID)
            host = host_by(processes, (host_key){WHOLE_TRACE, trace, 0});
        if (host == PFW_NO_ID)
            host = host_by(processes, (host_key){PID_IN_DIRECTORY, directory, (uint64_t)pid});
        return host == SEVERAL_HOSTS ? PFW_NO_ID : host;
    }

    uint64_t hash = pfw_hash(reference, 0);
    host = host_by(processes, (host_key){HASH_IN_TRACE, trace, hash});
    if (host == PFW_NO_ID)
        host = host_by(processes, hash_in_folder(processes, trace, hash));
    return host != PFW_NO_ID ? host : pfw_dictionary_find(&processes->hosts, reference);
}

/* The key's value, which is this one if the key is new. NULL if memory is short. */
static uint32_t *declare(pfw_processes *processes, host_key key, uint32_t value)
{
    return pfw_number_map_add(&processes->hosts_by_key, PFW_BYTES_OF_VALUE(key), value);
}

/* A trace's first declaration of a hash holds in it, and its folder's first in the others. */
static bool add_host_of_hash(pfw_processes *processes, uint32_t trace, const pfw_process_fact *fact)
{
    if (fact->kind != PFW_FACT_HOST) {
        processes->has_hosts_by_pid |= !fact->host.length;
        return true;
    }

    uint32_t host = pfw_dictionary_add(&processes->hosts, fact->name);
    uint64_t hash = pfw_hash(fact->host, 0);
    uint32_t *latest = declare(processes, (host_key){LATEST_TRACE_OF_HASH, 0, hash}, PFW_NO_ID);

    if (host == PFW_NO_ID || !latest)
        return false;
    if (*latest == trace)
        return true;
    *latest = trace;

    const uint32_t *in_folder = declare(processes, hash_in_folder(processes, trace, hash), host);
    return in_folder &&
           (*in_folder == host || declare(processes, (host_key){HASH_IN_TRACE, trace, hash}, host));
}

static bool add_host_of_pid(pfw_processes *processes, uint32_t trace, const pfw_process_fact *fact)
{
    if (fact->kind != PFW_FACT_HOST)
        return true;

    uint32_t directory = processes->directory_of_trace.items[trace];
    uint32_t host = pfw_dictionary_find(&processes->hosts, fact->name);
    uint32_t *known =
        declare(processes, (host_key){PID_IN_DIRECTORY, directory, (uint64_t)fact->pid}, host);

    if (known && *known != host)
        *known = SEVERAL_HOSTS;
    return known && declare(processes, (host_key){PID_IN_TRACE, trace, (uint64_t)fact->pid}, host);
}

/* An import of an input that names no host declares its unit as pfw does, and no host. Nor has it
 * the origin that an export, whose parts share their processes, declares. */
static bool is_import_without_host(const pfw_processes *processes, uint32_t trace)
{
    pfw_fact_cursor cursor = {.record = processes->traces[trace].record};
    const pfw_process_fact *fact = &cursor.fact;
    bool is_import = false;

    while (pfw_fact_cursor_next(&cursor)) {
        if (fact->flags & PFW_FACT_OF_INPUT_PROBLEM)
            continue;
        if (fact->kind == PFW_FACT_HOST || fact->kind == PFW_FACT_ORIGIN || fact->host.length)
            return false;
        is_import |= fact->kind == PFW_FACT_UNIT && fact->flags & PFW_FACT_WRITTEN_BY_PFW;
    }
    return is_import;
}

/* A catalog stores the hosts of one folder, so those must not depend on the path to it. */
static bool add_host_of_trace(pfw_processes *processes, uint32_t trace, pfw_buffer *reference)
{
    const pfw_indexed_trace *traces = processes->traces;

    reference->length = 0;
    pfw_buffer_add_byte(reference, PFW_REFERENCE_PLAIN);
    if (traces->folder != traces[processes->trace_count - 1].folder)
        pfw_buffer_add_text(reference, traces[trace].folder->prefix);
    pfw_buffer_add_text(reference, traces[trace].record->name);

    uint32_t host = pfw_dictionary_add(&processes->hosts, pfw_buffer_bytes(reference));

    return !reference->failed && host != PFW_NO_ID &&
           declare(processes, (host_key){WHOLE_TRACE, trace, 0}, host);
}

/* Inputs that were imported or converted one by one get their paths as hosts, as they would have
 * together, so that equal pids stay different processes. */
static bool add_hosts_of_imports(pfw_processes *processes)
{
    pfw_buffer reference = {0};
    size_t count = 0;
    bool is_done = true;

    for (uint32_t trace = 0; trace < processes->trace_count && count < 2; trace++)
        count += is_import_without_host(processes, trace);
    for (uint32_t trace = 0; count > 1 && is_done && trace < processes->trace_count; trace++)
        is_done = !is_import_without_host(processes, trace) ||
                  add_host_of_trace(processes, trace, &reference);
    pfw_buffer_free(&reference);
    return is_done;
}

const pfw_process *pfw_processes_find(const pfw_processes *processes, size_t trace, int64_t pid,
                                      uint32_t host)
{
    const pfw_process *list = processes->list.items;
    size_t first = processes->first_of_trace.items[trace];

    for (size_t at = first; at < first + FIRST_FEW; at++) {
        if (at == processes->list.count || list[at].trace != trace)
            return NULL;
        if (list[at].pid == pid && list[at].host == host)
            return &list[at];
    }

    uint64_t key[] = {trace, (uint64_t)pid, host};
    uint32_t number = pfw_number_map_get(&processes->later_processes, PFW_BYTES_OF_VALUE(key));
    return number == PFW_NO_ID ? NULL : &list[number];
}

void pfw_processes_identify(const pfw_processes *processes, size_t trace,
                            pfw_process_identity *identity)
{
    uint32_t host = find_host(processes, trace, identity->pid, identity->reference);
    const pfw_process *process = pfw_processes_find(processes, trace, identity->pid, host);

    identity->host = host == PFW_NO_ID ? identity->reference : processes->hosts.keys.items[host];
    identity->rank = process ? process->rank : PFW_MISSING;
}

/* The process that a fact is about, new or old. NULL if memory is short. */
static pfw_process *process_of(pfw_processes *processes, uint32_t trace,
                               const pfw_process_fact *fact)
{
    uint32_t host = find_host(processes, trace, fact->pid, fact->host);

    if (host == PFW_NO_ID && fact->host.length &&
        (host = pfw_dictionary_add(&processes->hosts, fact->host)) == PFW_NO_ID)
        return NULL;

    const pfw_process *known = pfw_processes_find(processes, trace, fact->pid, host);
    if (known)
        return &processes->list.items[known - processes->list.items];

    uint64_t key[] = {trace, (uint64_t)fact->pid, host};
    uint32_t number = (uint32_t)processes->list.count;
    pfw_process added = {.trace = trace,
                         .directory = processes->directory_of_trace.items[trace],
                         .host = host,
                         .pid = fact->pid,
                         .stated_rank = PFW_MISSING,
                         .parent_pid = PFW_MISSING,
                         .declared_power = -1};

    if (number >= processes->first_of_trace.items[trace] + FIRST_FEW &&
        !pfw_number_map_add(&processes->later_processes, PFW_BYTES_OF_VALUE(key), number))
        return NULL;
    return PFW_PUSH(processes->list, added) ? &processes->list.items[number] : NULL;
}

/* Of two statements of one kind, the first holds. */
static void add_statement(pfw_process *process, const pfw_process_fact *fact)
{
    if (fact->kind == PFW_FACT_UNIT || fact->kind == PFW_FACT_ASSUMED_UNIT)
        process->coarsest_power = (int8_t)PFW_MAX(process->coarsest_power, fact->power);

    if ((fact->kind == PFW_FACT_RANK && !process->is_rank_declared) ||
        (fact->kind == PFW_FACT_RANK_LABEL && process->stated_rank == PFW_MISSING)) {
        process->stated_rank = fact->value;
        process->is_rank_declared = fact->kind == PFW_FACT_RANK;
    } else if (fact->kind == PFW_FACT_PARENT && process->parent_pid == PFW_MISSING) {
        process->parent_pid = fact->value;
    } else if (fact->kind == PFW_FACT_UNIT && process->declared_power < 0) {
        process->declared_power = (int8_t)fact->power;
    } else if (fact->kind == PFW_FACT_ASSUMED_UNIT) {
        if (!process->assumed_powers) {
            process->stamp = fact->value;
            process->is_stamp_of_counter = fact->flags & PFW_FACT_OF_COUNTERS;
        }
        process->assumed_powers |= 1U << fact->power;
    }
}

static bool add_fact(pfw_processes *processes, uint32_t trace, const pfw_process_fact *fact)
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
    return pfw_timebase_add(&processes->timebase, trace,
                            (uint32_t)(process - processes->list.items), fact);
}

typedef bool fact_visitor(pfw_processes *processes, uint32_t trace, const pfw_process_fact *fact);

static bool visit_facts(pfw_processes *processes, fact_visitor *visit)
{
    for (uint32_t trace = 0; trace < processes->trace_count; trace++) {
        pfw_fact_cursor cursor = {.record = processes->traces[trace].record};

        processes->first_of_trace.items[trace] = (uint32_t)processes->list.count;
        while (pfw_fact_cursor_next(&cursor)) {
            if (!(cursor.fact.flags & PFW_FACT_OF_INPUT_PROBLEM) &&
                !visit(processes, trace, &cursor.fact))
                return false;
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
        pfw_put_unsigned(&path, (uintptr_t)processes->traces[trace].folder);
        pfw_buffer_add(&path, (pfw_bytes){name, slash ? (size_t)(slash - name) : 0});

        uint32_t directory = pfw_dictionary_add(&processes->directories, pfw_buffer_bytes(&path));
        is_done = !path.failed && directory != PFW_NO_ID &&
                  PFW_PUSH(processes->directory_of_trace, directory);
    }
    pfw_buffer_free(&path);
    return is_done;
}

static bool list_host_names(pfw_processes *processes)
{
    for (uint32_t host = 0; host < processes->hosts.keys.count; host++) {
        if (pfw_dictionary_add(&processes->host_names, pfw_processes_host_name(processes, host)) ==
            PFW_NO_ID)
            return false;
    }
    return true;
}

/* Gives each process the span of its periods on the run's clock, and frees the periods. */
static void settle_periods(pfw_processes *processes)
{
    pfw_timebase *timebase = &processes->timebase;

    pfw_timebase_settle(timebase);
    for (size_t at = 0; at < timebase->periods.count; at++) {
        const pfw_placed_period *placed = &timebase->periods.items[at];
        pfw_process *process = &processes->list.items[placed->process];
        pfw_period span = pfw_process_span(process);

        if (placed->period_class != PFW_PERIOD_ON_CLOCK || placed->is_of_counters)
            continue;
        pfw_period_merge(&span, placed->period);
        process->first_ns = span.first_ns;
        process->last_ns = span.last_ns;
        process->has_events = span.events > 0;
    }
    free(timebase->periods.items);
    memset(&timebase->periods, 0, sizeof timebase->periods);
}

pfw_status pfw_processes_read(pfw_processes *processes, const pfw_indexed_trace *traces,
                              size_t trace_count, pfw_error *error)
{
    processes->traces = traces;
    processes->trace_count = trace_count;
    if (!PFW_EXTEND(processes->first_of_trace, trace_count) ||
        !PFW_RESERVE(processes->list, trace_count) ||
        !PFW_RESERVE(processes->timebase.periods, trace_count) || !number_directories(processes) ||
        !visit_facts(processes, add_host_of_hash) ||
        (processes->has_hosts_by_pid && !visit_facts(processes, add_host_of_pid)) ||
        !add_hosts_of_imports(processes) || !visit_facts(processes, add_fact) ||
        !list_host_names(processes))
        return pfw_fail_memory(error);
    return PFW_OK;
}

pfw_status pfw_processes_settle(pfw_processes *processes, pfw_error *error)
{
    settle_periods(processes);
    return pfw_processes_relate(processes) ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_processes_load(pfw_processes *processes, const pfw_indexed_trace *traces,
                              size_t trace_count, pfw_error *error)
{
    PFW_TRY(pfw_processes_read(processes, traces, trace_count, error));
    return pfw_processes_settle(processes, error);
}

pfw_status pfw_processes_load_for_lookups(pfw_processes *processes, const pfw_indexed_trace *traces,
                                          size_t trace_count, pfw_error *error)
{
    processes->has_hosts_by_pid = true;
    return pfw_processes_load(processes, traces, trace_count, error);
}
