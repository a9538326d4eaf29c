#include "write/process_list.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/wire.h"
#include "exec/recovery.h"
#include "model/metadata.h"
#include "model/nesting_order.h"
#include "model/run.h"
#include "trace/input_problems.h"
#include "write/cell.h"
#include "write/line_hashes.h"

static pfw_bytes key_of(const pfw_cell *cells, size_t count)
{
    return (pfw_bytes){(const char *)cells, count * sizeof *cells};
}

const pfw_export_process *pfw_process_list_find(const pfw_process_list *processes, pfw_cell host,
                                                pfw_cell pid, pfw_cell rank)
{
    uint32_t id = pfw_dictionary_find(&processes->ids, key_of((pfw_cell[]){host, pid, rank}, 3));

    return id == PFW_NO_ID ? NULL : &processes->list.items[id];
}

static bool ends_with_rank(pfw_bytes host, int64_t rank)
{
    char ending[32];
    size_t length = (size_t)snprintf(ending, sizeof ending, "rank%" PRId64, rank);

    return host.length >= length &&
           pfw_bytes_is(pfw_bytes_after(host, host.length - length), ending);
}

/* The field process spells a rank where the declared host has one. Without a pid there is no such
 * field, and a mark can do no harm to a host that does not name its rank already. */
static bool had_rank_mark(const pfw_export_process *process, pfw_bytes host, pfw_cell unit_ns)
{
    if (process->pid == PFW_MISSING)
        return process->rank >= 0 && unit_ns == 1 && !ends_with_rank(host, process->rank);
    return process->name.length > host.length && process->name.data[host.length] == '/';
}

/* False if memory is short. */
static bool name_host(pfw_process_list *processes, pfw_export_process *process, pfw_bytes host,
                      pfw_cell unit_ns)
{
    pfw_buffer declared = {0};

    process->host_name = host;
    if (!had_rank_mark(process, host, unit_ns))
        return true;
    pfw_buffer_add(&declared, host);
    pfw_buffer_format(&declared, PFW_RANK_MARK "%" PRId64, process->rank);
    process->host_name = (pfw_bytes){
        declared.failed ? NULL : pfw_arena_copy(&processes->storage, pfw_buffer_bytes(&declared)),
        declared.length};
    pfw_buffer_free(&declared);
    return process->host_name.data;
}

static bool add_group(pfw_process_list *processes, const pfw_table *groups, size_t row)
{
    const pfw_column *columns = groups->columns;
    pfw_export_process process = {.rank = columns[0].cells[row],
                                  .host = columns[1].cells[row],
                                  .pid = columns[2].cells[row],
                                  .process = columns[4].cells[row],
                                  .trace = columns[3].cells[row],
                                  .host_name = PFW_LITERAL("")};
    uint32_t id = pfw_dictionary_add(
        &processes->ids, key_of((pfw_cell[]){process.host, process.pid, process.rank}, 3));

    processes->has_nanoseconds |= columns[5].cells[row] == 1;
    if (id != processes->list.count)
        return id != PFW_NO_ID;
    if (id == 0)
        processes->some_trace = columns[3].cells[row];
    if (pfw_cell_is_text(process.process))
        process.name = pfw_texts_get(groups->texts, process.process);
    if (pfw_cell_is_text(process.host) &&
        !name_host(processes, &process, pfw_texts_get(groups->texts, process.host),
                   columns[5].cells[row]))
        return false;
    process.host_number = pfw_dictionary_add(&processes->hosts, process.host_name);
    return process.host_number != PFW_NO_ID && PFW_PUSH(processes->list, process);
}

pfw_status pfw_process_list_add(pfw_process_list *processes, pfw_run *run,
                                const pfw_selection *selection, pfw_error *error)
{
    static const char *const keys[] = {"rank", "host", "pid", "trace", "process", "unit"};
    pfw_plan *plan = pfw_plan_open(selection);
    pfw_table *groups;
    bool is_added = true;

    for (size_t at = 0; at < PFW_COUNT_OF(keys); at++)
        pfw_plan_group_by(plan, keys[at]);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MIN, .column = "ts"});

    pfw_status status = pfw_plan_collect(run, plan, &groups, NULL, error);

    pfw_plan_close(plan);
    PFW_TRY(status);
    for (size_t row = 0; is_added && row < groups->row_count; row++) {
        int64_t first_ns = PFW_MAX(groups->columns[PFW_COUNT_OF(keys)].cells[row],
                                   pfw_run_describe(run)->origin_ns);

        processes->first_ns =
            processes->list.count ? PFW_MIN(processes->first_ns, first_ns) : first_ns;
        is_added = add_group(processes, groups, row);
    }
    pfw_table_close(groups);
    return is_added ? PFW_OK : pfw_fail_memory(error);
}

/* The data is NULL if memory is short. */
static pfw_bytes text_of(pfw_process_list *processes, const pfw_texts *texts, pfw_cell cell)
{
    pfw_buffer digits = {0};
    pfw_bytes text;

    if (pfw_cell_is_text(cell))
        return pfw_texts_get(texts, cell);

    pfw_render_raw(&digits, texts, cell);
    text = (pfw_bytes){pfw_buffer_string(&digits), digits.length};
    if (text.data)
        text.data = pfw_arena_copy(&processes->storage, text);
    pfw_buffer_free(&digits);
    return text;
}

static pfw_status add_fact(pfw_process_list *processes, pfw_run *run, const pfw_table *metadata,
                           size_t row, pfw_error *error)
{
    const pfw_column *columns = metadata->columns;
    pfw_fact_row fact = {.process = columns[PFW_METADATA_PROCESS].cells[row],
                         .trace = columns[0].cells[row],
                         .host = columns[1].cells[row],
                         .pid = columns[2].cells[row],
                         .tid = columns[3].cells[row],
                         .record = text_of(processes, metadata->texts, columns[4].cells[row]),
                         .name = text_of(processes, metadata->texts, columns[5].cells[row]),
                         .value = text_of(processes, metadata->texts, columns[6].cells[row]),
                         .json = text_of(processes, metadata->texts, columns[7].cells[row])};
    pfw_buffer hashes = {0};
    pfw_status status = pfw_line_hashes_list(run, columns[0].cells[row], fact.json, &hashes, error);

    fact.hashes =
        (pfw_bytes){pfw_arena_copy(&processes->storage, pfw_buffer_bytes(&hashes)), hashes.length};
    pfw_buffer_free(&hashes);
    PFW_TRY(status);
    return fact.record.data && fact.name.data && fact.value.data && fact.hashes.data &&
                   PFW_PUSH(processes->facts, fact)
               ? PFW_OK
               : pfw_fail_memory(error);
}

/* Remembers which process first had each key. */
typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(pfw_export_process *) firsts;
} first_by_key;

/* NULL if memory is short. */
static pfw_export_process *first_with(first_by_key *seen, pfw_bytes key,
                                      pfw_export_process *process)
{
    if (!PFW_RESERVE(seen->firsts, seen->firsts.count + 1))
        return NULL;

    uint32_t id = pfw_dictionary_add(&seen->keys, key);
    if (id == PFW_NO_ID)
        return NULL;
    if (id == seen->firsts.count)
        seen->firsts.items[seen->firsts.count++] = process;
    return seen->firsts.items[id];
}

static bool find_shared_pids(pfw_process_list *processes, first_by_key *seen)
{
    pfw_export_process *list = processes->list.items;

    for (size_t at = 0; at < processes->list.count; at++) {
        pfw_export_process *process = &list[at];
        pfw_export_process *same_pid = first_with(seen, key_of(&process->pid, 1), process);
        pfw_export_process *same_host =
            first_with(seen, key_of((pfw_cell[]){process->host, process->process}, 2), process);
        pfw_export_process *same_declared = first_with(
            seen, key_of((pfw_cell[]){process->host_number, process->pid, 0}, 3), process);

        if (!same_pid || !same_host || !same_declared)
            return false;
        process->first_with_pid = (size_t)(same_pid - list);
        process->repeats_with_rank = same_declared != process;
        same_pid->shares_pid |= same_pid != process;
        same_pid->pid_lacks_host |= process->host == PFW_MISSING;
    }

    for (size_t at = 0; at < processes->list.count; at++) {
        list[at].shares_pid = list[list[at].first_with_pid].shares_pid;
        list[at].pid_lacks_host = list[list[at].first_with_pid].pid_lacks_host;
    }
    return true;
}

static pfw_export_process *owner_of(const first_by_key *seen, const pfw_fact_row *fact)
{
    uint32_t id =
        pfw_dictionary_find(&seen->keys, key_of((pfw_cell[]){fact->host, fact->process}, 2));

    if (id == PFW_NO_ID && fact->host == PFW_MISSING)
        id = pfw_dictionary_find(&seen->keys, key_of(&fact->pid, 1));
    return id < seen->firsts.count ? seen->firsts.items[id] : NULL;
}

/* What was wrong with an input holds for all its processes, though only one of them says so. */
static pfw_export_process *owner_of_problem(pfw_process_list *processes, pfw_run *run,
                                            pfw_fact_row *fact)
{
    for (size_t at = 0; at < processes->list.count; at++) {
        pfw_export_process *process = &processes->list.items[at];

        if (pfw_run_trace_of(run, process->trace) == pfw_run_trace_of(run, fact->trace)) {
            fact->pid = fact->tid = process->pid;
            return process;
        }
    }
    return NULL;
}

static void assign_facts(pfw_process_list *processes, pfw_run *run, const first_by_key *seen)
{
    for (size_t left = processes->facts.count; left > 0; left--) {
        pfw_fact_row *fact = &processes->facts.items[left - 1];
        pfw_export_process *owner = owner_of(seen, fact);

        if (!owner && pfw_bytes_is(fact->name, PFW_INPUT_PROBLEM_KEY))
            owner = owner_of_problem(processes, run, fact);
        if (owner) {
            fact->is_owned = true;
            fact->next = owner->facts;
            owner->facts = fact;
        }
    }
}

typedef struct {
    pfw_process_list *processes;
    pfw_run *run;
} fact_search;

static pfw_status find_imported(pfw_process_list *processes, pfw_run *run, pfw_error *error)
{
    for (size_t at = 0; processes->has_nanoseconds && at < processes->list.count; at++) {
        pfw_export_process *process = &processes->list.items[at];
        size_t trace = pfw_run_trace_of(run, process->trace);

        PFW_TRY(pfw_run_writes_outer_first(run, trace, process->pid, &process->is_imported, error));
    }
    return PFW_OK;
}

static pfw_status load_facts(void *context, pfw_error *error)
{
    const fact_search *search = context;
    pfw_table *metadata;
    pfw_status status = PFW_OK;

    search->processes->facts.count = 0;
    PFW_TRY(pfw_run_metadata(search->run, &metadata, error));
    for (size_t row = 0; status == PFW_OK && row < metadata->row_count; row++)
        status = add_fact(search->processes, search->run, metadata, row, error);
    pfw_table_close(metadata);
    return status == PFW_OK ? find_imported(search->processes, search->run, error) : status;
}

pfw_status pfw_process_list_describe(pfw_process_list *processes, pfw_run *run, pfw_error *error)
{
    first_by_key seen = {0};

    PFW_TRY(pfw_with_recovery(run, load_facts, &(fact_search){processes, run}, error));

    bool is_done = find_shared_pids(processes, &seen);
    if (is_done)
        assign_facts(processes, run, &seen);
    pfw_dictionary_free(&seen.keys);
    free((void *)seen.firsts.items);
    return is_done ? PFW_OK : pfw_fail_memory(error);
}

void pfw_process_list_free(pfw_process_list *processes)
{
    free(processes->list.items);
    free(processes->facts.items);
    pfw_dictionary_free(&processes->hosts);
    pfw_dictionary_free(&processes->ids);
    pfw_arena_free(&processes->storage);
}
