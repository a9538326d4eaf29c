#include "write/roster.h"

#include "base/wire.h"
#include "model/metadata.h"
#include "write/cell.h"
#include "write/cut_line.h"

static pfw_bytes key_of(const pfw_cell *cells, size_t count)
{
    return (pfw_bytes){(const char *)cells, count * sizeof *cells};
}

const pfw_roster_entry *pfw_roster_find(const pfw_roster *roster, pfw_cell host, pfw_cell pid,
                                        pfw_cell rank)
{
    uint32_t id = pfw_dictionary_find(&roster->ids, key_of((pfw_cell[]){host, pid, rank}, 3));

    return id == PFW_NO_ID ? NULL : &roster->list.items[id];
}

static bool add_group(pfw_roster *roster, const pfw_table *groups, size_t row)
{
    const pfw_column *columns = groups->columns;
    pfw_roster_entry process = {
        .rank = columns[0].cells[row], .host = columns[1].cells[row], .pid = columns[2].cells[row]};
    uint32_t id = pfw_dictionary_add(
        &roster->ids, key_of((pfw_cell[]){process.host, process.pid, process.rank}, 3));

    if (id != roster->list.count)
        return id != PFW_NO_ID;
    if (id == 0)
        roster->some_trace = columns[3].cells[row];
    if (pfw_cell_is_text(process.host))
        process.host_name = pfw_texts_get(groups->texts, process.host);
    return PFW_PUSH(roster->list, process);
}

pfw_status pfw_roster_add(pfw_roster *roster, pfw_run *run, const pfw_selection *selection,
                          pfw_error *error)
{
    const pfw_query query = {.selection = selection,
                             .group_by = "rank,host,pid,trace",
                             .aggregates = "count",
                             .sort = "rank,host,pid,trace"};
    pfw_table *groups;
    bool is_added = true;

    PFW_TRY(pfw_query_collect(run, &query, &groups, NULL, error));
    for (size_t row = 0; is_added && row < groups->row_count; row++)
        is_added = add_group(roster, groups, row);
    pfw_table_close(groups);
    return is_added ? PFW_OK : pfw_fail_memory(error);
}

/* The data is NULL if memory is short. */
static pfw_bytes text_of(pfw_roster *roster, const pfw_texts *texts, pfw_cell cell)
{
    pfw_buffer digits = {0};
    pfw_bytes text;

    if (pfw_cell_is_text(cell))
        return pfw_texts_get(texts, cell);

    pfw_render_raw(&digits, texts, cell);
    text = (pfw_bytes){pfw_buffer_string(&digits), digits.length};
    if (text.data)
        text.data = pfw_arena_copy(&roster->storage, text);
    pfw_buffer_free(&digits);
    return text;
}

static pfw_status add_fact(pfw_roster *roster, pfw_run *run, const pfw_table *metadata, size_t row,
                           pfw_error *error)
{
    const pfw_column *columns = metadata->columns;
    pfw_fact_row fact = {.host = columns[1].cells[row],
                         .pid = columns[2].cells[row],
                         .tid = columns[3].cells[row],
                         .record = text_of(roster, metadata->texts, columns[4].cells[row]),
                         .name = text_of(roster, metadata->texts, columns[5].cells[row]),
                         .value = text_of(roster, metadata->texts, columns[6].cells[row]),
                         .json = text_of(roster, metadata->texts, columns[7].cells[row])};
    pfw_buffer hashes = {0};
    pfw_status status = pfw_cut_list_hashes(run, columns[0].cells[row], fact.json, &hashes, error);

    fact.hashes =
        (pfw_bytes){pfw_arena_copy(&roster->storage, pfw_buffer_bytes(&hashes)), hashes.length};
    pfw_buffer_free(&hashes);
    PFW_TRY(status);
    return fact.record.data && fact.name.data && fact.value.data && fact.hashes.data &&
                   PFW_PUSH(roster->facts, fact)
               ? PFW_OK
               : pfw_fail_memory(error);
}

/* Remembers which process first had each key. */
typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(pfw_roster_entry *) firsts;
} register_of_firsts;

/* NULL if memory is short. */
static pfw_roster_entry *first_with(register_of_firsts *seen, pfw_bytes key,
                                    pfw_roster_entry *process)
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

static bool find_shared_pids(pfw_roster *roster, register_of_firsts *seen)
{
    pfw_roster_entry *list = roster->list.items;

    for (size_t at = 0; at < roster->list.count; at++) {
        pfw_roster_entry *process = &list[at];
        pfw_roster_entry *same_pid = first_with(seen, key_of(&process->pid, 1), process);
        pfw_roster_entry *same_host =
            first_with(seen, key_of((pfw_cell[]){process->host, process->pid}, 2), process);

        if (!same_pid || !same_host)
            return false;
        process->first_with_pid = (size_t)(same_pid - list);
        process->repeats_with_rank = same_host != process;
        same_pid->shares_pid |= same_pid != process;
        same_pid->pid_lacks_host |= process->host == PFW_MISSING;
    }

    for (size_t at = 0; at < roster->list.count; at++) {
        list[at].shares_pid = list[list[at].first_with_pid].shares_pid;
        list[at].pid_lacks_host = list[list[at].first_with_pid].pid_lacks_host;
    }
    return true;
}

static pfw_roster_entry *owner_of(const register_of_firsts *seen, const pfw_fact_row *fact)
{
    uint32_t id = pfw_dictionary_find(&seen->keys, key_of((pfw_cell[]){fact->host, fact->pid}, 2));

    if (id == PFW_NO_ID && fact->host == PFW_MISSING)
        id = pfw_dictionary_find(&seen->keys, key_of(&fact->pid, 1));
    return id < seen->firsts.count ? seen->firsts.items[id] : NULL;
}

static void hand_out_facts(pfw_roster *roster, const register_of_firsts *seen)
{
    for (size_t left = roster->facts.count; left > 0; left--) {
        pfw_fact_row *fact = &roster->facts.items[left - 1];
        pfw_roster_entry *owner = owner_of(seen, fact);

        if (owner) {
            fact->is_owned = true;
            fact->next = owner->facts;
            owner->facts = fact;
        }
    }
}

pfw_status pfw_roster_describe(pfw_roster *roster, pfw_run *run, pfw_error *error)
{
    register_of_firsts seen = {0};
    pfw_table *metadata;
    pfw_status status = PFW_OK;

    PFW_TRY(pfw_run_metadata(run, &metadata, error));
    for (size_t row = 0; status == PFW_OK && row < metadata->row_count; row++)
        status = add_fact(roster, run, metadata, row, error);
    pfw_table_close(metadata);
    PFW_TRY(status);

    bool is_done = find_shared_pids(roster, &seen);
    if (is_done)
        hand_out_facts(roster, &seen);
    pfw_dictionary_free(&seen.keys);
    free((void *)seen.firsts.items);
    return is_done ? PFW_OK : pfw_fail_memory(error);
}

void pfw_roster_free(pfw_roster *roster)
{
    free(roster->list.items);
    free(roster->facts.items);
    pfw_dictionary_free(&roster->ids);
    pfw_arena_free(&roster->storage);
}
