#include "query/processes.h"

#include "base/dictionary.h"
#include "query/run.h"
#include "trace/batch.h"
#include "trace/members.h"

enum {
    MOST_ANCESTORS = 64
}; /* pids are reused, so parents can form a ring */

/* Stands for the trace in a key that holds across the run. */
#define ANY_TRACE SIZE_MAX

typedef enum {
    HOST_OF_HASH,
    HOST_OF_PID,
    RANK_DECLARED,
    RANK_LABELLED, /* by a process name, "Rank 3" */
    PARENT,
} topic;

typedef struct {
    pfw_cell value;
    size_t trace; /* that said so */
} statement;

struct pfw_processes {
    pfw_run *run;
    pthread_mutex_t lock;      /* guards the rest */
    PFW_ARRAY(bool) is_loaded; /* by trace */
    size_t loaded_count;
    pfw_dictionary keys;
    PFW_ARRAY(statement) statements;
    pfw_codec codec;
    pfw_buffer facts;
};

pfw_processes *pfw_processes_open(pfw_run *run)
{
    pfw_processes *processes = malloc(sizeof *processes);

    if (processes)
        *processes = (pfw_processes){.run = run, .lock = PTHREAD_MUTEX_INITIALIZER};
    return processes;
}

void pfw_processes_close(pfw_processes *processes)
{
    if (!processes)
        return;
    free(processes->is_loaded.items);
    pfw_dictionary_free(&processes->keys);
    free(processes->statements.items);
    pfw_codec_free(&processes->codec);
    pfw_buffer_free(&processes->facts);
    free(processes);
}

static statement recall(const pfw_processes *processes, topic about, pfw_process process)
{
    uint64_t key[] = {about, process.trace, (uint64_t)process.pid, (uint64_t)process.host};
    uint32_t id = pfw_dictionary_find(&processes->keys, (pfw_bytes){(const char *)key, sizeof key});

    return id == PFW_NO_ID ? (statement){PFW_MISSING, 0} : processes->statements.items[id];
}

/* The first statement in the run's order holds, whatever order traces are loaded in. */
static bool remember(pfw_processes *processes, topic about, pfw_process process, statement said)
{
    uint64_t key[] = {about, process.trace, (uint64_t)process.pid, (uint64_t)process.host};

    if (!PFW_RESERVE(processes->statements, processes->statements.count + 1))
        return false;

    uint32_t id = pfw_dictionary_add(&processes->keys, (pfw_bytes){(const char *)key, sizeof key});
    if (id == PFW_NO_ID)
        return false;
    if (id == processes->statements.count || said.trace < processes->statements.items[id].trace)
        processes->statements.items[id] = said;
    processes->statements.count = processes->keys.keys.count;
    return true;
}

/* A host's hash takes the place of a pid in a key. */
static pfw_process hash_in(size_t trace, pfw_bytes hash)
{
    return (pfw_process){trace, (pfw_cell)pfw_hash(hash, 0), PFW_MISSING};
}

static pfw_status find_host(pfw_processes *processes, pfw_process *process, pfw_bytes reference,
                            pfw_error *error)
{
    process->host = PFW_MISSING;
    if (!reference.length) {
        process->host = recall(processes, HOST_OF_PID, *process).value;
        return PFW_OK;
    }

    /* HH comes first: a 16-bit hash may well stand for a file too. */
    if (reference.data[0] == PFW_REFERENCE_HASH)
        process->host =
            recall(processes, HOST_OF_HASH, hash_in(process->trace, pfw_bytes_after(reference, 1)))
                .value;
    if (process->host != PFW_MISSING)
        return PFW_OK;
    return pfw_names_resolve(processes->run->names, process->trace, &reference, 1, &process->host,
                             error);
}

static pfw_status learn_host(pfw_processes *processes, size_t trace, const pfw_fact *fact,
                             pfw_error *error)
{
    if (!pfw_bytes_is(fact->record, "HH") || !fact->name.length)
        return PFW_OK;

    statement said = {pfw_texts_add(processes->run->texts, fact->name), trace};
    if (said.value == PFW_MISSING ||
        !remember(processes, HOST_OF_HASH, hash_in(trace, fact->value), said) ||
        !remember(processes, HOST_OF_PID, (pfw_process){trace, fact->pid, PFW_MISSING}, said))
        return pfw_fail_memory(error);
    return PFW_OK;
}

/* The number that a fact gives, as text, and what it is of. Empty if it gives none. */
static pfw_bytes number_in(const pfw_fact *fact, topic *about)
{
    if (pfw_bytes_is(fact->record, "CM") || pfw_bytes_is(fact->record, "PR")) {
        *about = RANK_DECLARED;
        return pfw_bytes_is(fact->name, "rank") ? fact->value : PFW_LITERAL("");
    }
    if (pfw_bytes_is(fact->record, "process_name") && pfw_bytes_starts_with(fact->name, "Rank ")) {
        *about = RANK_LABELLED;
        return pfw_bytes_after(fact->name, strlen("Rank "));
    }
    *about = PARENT;
    return pfw_bytes_is(fact->record, "start") ? fact->value : PFW_LITERAL("");
}

static pfw_status learn_lineage(pfw_processes *processes, size_t trace, const pfw_fact *fact,
                                pfw_error *error)
{
    topic about;
    pfw_json_node number = {.value = number_in(fact, &about)};
    pfw_process process = {trace, fact->pid, PFW_MISSING};
    statement said = {.trace = trace};

    if (!pfw_node_number(&number, 0, &said.value))
        return PFW_OK;
    PFW_TRY(find_host(processes, &process, fact->host, error));

    pfw_process anywhere = {ANY_TRACE, process.pid, process.host};
    if (!remember(processes, about, process, said) || !remember(processes, about, anywhere, said))
        return pfw_fail_memory(error);
    return PFW_OK;
}

typedef pfw_status learner(pfw_processes *, size_t trace, const pfw_fact *, pfw_error *);

static pfw_status learn_all(pfw_processes *processes, size_t trace, learner *learn,
                            pfw_error *error)
{
    for (pfw_cursor in = pfw_cursor_over(pfw_buffer_bytes(&processes->facts)); in.left;) {
        pfw_fact fact;

        pfw_fact_get(&in, &fact);
        PFW_TRY(learn(processes, trace, &fact, error));
    }
    return PFW_OK;
}

static pfw_status load(pfw_processes *processes, size_t trace, pfw_error *error)
{
    if (!PFW_EXTEND(processes->is_loaded, trace + 1))
        return pfw_fail_memory(error);
    if (processes->is_loaded.items[trace])
        return PFW_OK;

    PFW_TRY(pfw_run_trace_table(processes->run, trace, PFW_TABLE_FACTS, &processes->codec,
                                &processes->facts, error));
    PFW_TRY(learn_all(processes, trace, learn_host, error));
    PFW_TRY(learn_all(processes, trace, learn_lineage, error));
    processes->is_loaded.items[trace] = true;
    processes->loaded_count++;
    return PFW_OK;
}

pfw_status pfw_processes_host(pfw_processes *processes, pfw_process *process, pfw_bytes reference,
                              pfw_error *error)
{
    pthread_mutex_lock(&processes->lock);
    pfw_status status = load(processes, process->trace, error);
    if (status == PFW_OK)
        status = find_host(processes, process, reference, error);
    pthread_mutex_unlock(&processes->lock);
    return status;
}

static pfw_cell stated_rank(const pfw_processes *processes, pfw_process process)
{
    pfw_cell rank = recall(processes, RANK_DECLARED, process).value;

    return rank != PFW_MISSING ? rank : recall(processes, RANK_LABELLED, process).value;
}

/* R in a name such as "trace-R-of-N.pfw". */
static pfw_cell rank_in_name(const char *path)
{
    enum {
        MOST_DIGITS = 9
    };
    const char *slash = strrchr(path, '/');

    for (const char *at = slash ? slash : path; (at = strstr(at, "trace-"));) {
        at += strlen("trace-");

        size_t digits = strspn(at, "0123456789");
        const char *rest = at + digits;
        if (digits && digits <= MOST_DIGITS && strncmp(rest, "-of-", strlen("-of-")) == 0 &&
            strspn(rest + strlen("-of-"), "0123456789"))
            return strtol(at, NULL, 10);
    }
    return PFW_MISSING;
}

/* Every trace is loaded. The trace of an ancestor is ANY_TRACE until a statement shows it. */
static pfw_cell inherited_rank(const pfw_processes *processes, pfw_process process, unsigned depth)
{
    pfw_process anywhere = {ANY_TRACE, process.pid, process.host};
    pfw_cell rank = stated_rank(processes, process);
    statement parent = recall(processes, PARENT, process);

    if (rank == PFW_MISSING)
        rank = stated_rank(processes, anywhere);
    if (parent.value == PFW_MISSING)
        parent = recall(processes, PARENT, anywhere);

    if (rank == PFW_MISSING && parent.value != PFW_MISSING && depth < MOST_ANCESTORS)
        rank = inherited_rank(processes, (pfw_process){ANY_TRACE, parent.value, process.host},
                              depth + 1);
    if (rank != PFW_MISSING || (process.trace == ANY_TRACE && parent.value == PFW_MISSING))
        return rank;
    return rank_in_name(
        pfw_run_record(processes->run, process.trace == ANY_TRACE ? parent.trace : process.trace)
            ->name);
}

static pfw_status find_rank(pfw_processes *processes, pfw_process process, pfw_cell *rank,
                            pfw_error *error)
{
    size_t trace_count = processes->run->index.traces.count;

    PFW_TRY(load(processes, process.trace, error));
    *rank = stated_rank(processes, process);
    if (*rank != PFW_MISSING)
        return PFW_OK;

    for (size_t trace = 0; processes->loaded_count < trace_count; trace++)
        PFW_TRY(load(processes, trace, error));
    *rank = inherited_rank(processes, process, 0);
    return PFW_OK;
}

pfw_status pfw_processes_rank(pfw_processes *processes, pfw_process process, pfw_cell *rank,
                              pfw_error *error)
{
    pthread_mutex_lock(&processes->lock);
    pfw_status status = find_rank(processes, process, rank, error);
    pthread_mutex_unlock(&processes->lock);
    return status;
}
