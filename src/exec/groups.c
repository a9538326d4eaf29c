/* Grouped answers: collect on each thread, merge, work out the figures, order, deliver. */
#include "exec/groups.h"

#include "base/bulk.h"
#include "exec/caveats.h"
#include "exec/sharing.h"

bool pfw_groups_start(pfw_groups *groups, const pfw_answer *answer)
{
    const pfw_request *request = answer->request;

    *groups = (pfw_groups){.keys = {.width = request->keys.count}};
    groups->tallies = calloc(request->measures.count, sizeof *groups->tallies);
    if (!groups->tallies)
        return false;
    for (; groups->tally_count < request->measures.count; groups->tally_count++)
        groups->tallies[groups->tally_count] =
            pfw_tally_start(request, groups->tally_count, answer->texts);

    /* With no key there is one group, even of no events. */
    if (!request->keys.count && pfw_keys_add(&groups->keys, NULL) == PFW_NO_ID)
        return false;
    return pfw_groups_reserve(groups);
}

void pfw_groups_free(pfw_groups *groups)
{
    for (size_t at = 0; at < groups->tally_count; at++)
        pfw_tally_free(&groups->tallies[at]);
    free(groups->tallies);
    pfw_keys_free(&groups->keys);
    *groups = (pfw_groups){0};
}

bool pfw_groups_reserve(pfw_groups *groups)
{
    for (size_t at = 0; at < groups->tally_count; at++)
        if (!pfw_tally_reserve(&groups->tallies[at], groups->keys.count))
            return false;
    return true;
}

static bool renumber(pfw_keys *into, const pfw_keys *from, uint32_t *renumbered)
{
    const pfw_cell **columns = calloc(from->width + 1, sizeof *columns);

    if (!columns)
        return false;
    for (size_t at = 0; from->count && at < from->width; at++)
        columns[at] = from->cells.items + at;

    bool is_added = pfw_keys_add_many(into, columns, from->width, from->count, renumbered);
    free(columns);
    return is_added;
}

bool pfw_groups_merge(pfw_groups *into, pfw_groups *from)
{
    pfw_keys_seal(&from->keys);

    uint32_t *renumbered = calloc(from->keys.count + 1, sizeof *renumbered);
    bool has_room =
        renumbered && renumber(&into->keys, &from->keys, renumbered) && pfw_groups_reserve(into);

    for (size_t at = 0; has_room && at < into->tally_count; at++)
        pfw_tally_merge(&into->tallies[at], &from->tallies[at], renumbered);
    into->left_out += from->left_out;
    into->estimated += from->estimated;
    into->aggregated_flags |= from->aggregated_flags;

    free(renumbered);
    pfw_groups_free(from);
    return has_room;
}

/* One round of merging: the last partial results go into the first ones. */
typedef struct {
    pfw_groups *partials;
    size_t count;
} merging;

static pfw_status merge_pair(void *context, const pfw_task *task, pfw_error *error)
{
    const merging *round = context;
    pfw_groups *into = &round->partials[task->item];
    pfw_groups *from = &round->partials[round->count - 1 - task->item];

    if (from->keys.count > into->keys.count) {
        pfw_groups larger = *from;

        *from = *into;
        *into = larger;
    }
    return pfw_groups_merge(into, from) ? PFW_OK : pfw_fail_memory(error);
}

/* Leaves everything in the first. */
static pfw_status merge_all(pfw_groups *partials, unsigned count, pfw_error *error)
{
    enum {
        GROUPS_WORTH_A_THREAD = 4096
    };
    unsigned threads = partials[0].keys.count < GROUPS_WORTH_A_THREAD ? 1 : count;

    for (merging round = {partials, count}; round.count > 1; round.count -= round.count / 2)
        PFW_TRY(pfw_parallel(threads, round.count / 2, merge_pair, &round, error));
    return PFW_OK;
}

static void describe(pfw_answer *answer, const pfw_groups *groups)
{
    pfw_request *request = answer->request;

    answer->stats.groups = groups->keys.count;
    answer->stats.left_out += groups->left_out;
    answer->stats.estimated += groups->estimated;
    for (size_t column = 0; column < request->columns.count; column++)
        if (pfw_caveats_of_column(request, column, groups->aggregated_flags) & PFW_CAVEAT_ESTIMATED)
            request->columns.items[column].approximate = true;
}

static pfw_status deliver_in_order(pfw_answer *answer, const pfw_cell *cells, size_t count,
                                   pfw_error *error)
{
    size_t width = answer->request->columns.count;
    pfw_ordering ordering = pfw_answer_ordering(answer);
    pfw_pair *rows = pfw_bulk_array(count, sizeof *rows);
    pfw_ordered_rows ordered = {.items = rows, .count = count};

    for (size_t row = 0; rows && row < count; row++)
        rows[row].item = cells + row * width;

    pfw_status status = rows && pfw_order_rows(&ordering, rows, count, answer->request->limit)
                            ? pfw_answer_deliver(answer, ordered, error)
                            : pfw_fail_memory(error);
    free(rows);
    return status;
}

static pfw_status deliver(pfw_answer *answer, pfw_groups *groups, pfw_error *error)
{
    pfw_keys_seal(&groups->keys);

    size_t count = groups->keys.count;
    pfw_cell *cells = pfw_bulk_array(count, answer->request->columns.count * sizeof *cells);
    pfw_status status =
        cells ? pfw_groups_finish(answer, groups, cells, error) : pfw_fail_memory(error);

    describe(answer, groups);
    pfw_groups_free(groups);
    if (status == PFW_OK)
        status = deliver_in_order(answer, cells, count, error);
    free(cells);
    return status;
}

static pfw_status collect(pfw_answer *answer, pfw_groups *partials, pfw_error *error)
{
    for (unsigned worker = 0; worker < answer->threads; worker++)
        if (!pfw_groups_start(&partials[worker], answer))
            return pfw_fail_memory(error);

    PFW_TRY(pfw_groups_collect(answer, partials, error));
    return merge_all(partials, answer->threads, error);
}

pfw_status pfw_answer_group(pfw_answer *answer, pfw_error *error)
{
    pfw_groups *partials = calloc(answer->threads, sizeof *partials);
    pfw_status status = partials ? collect(answer, partials, error) : pfw_fail_memory(error);

    status = pfw_sharing_merge(answer, partials, status, error);
    if (partials && status == PFW_OK)
        status = deliver(answer, partials, error);
    for (unsigned worker = 0; partials && worker < answer->threads; worker++)
        pfw_groups_free(&partials[worker]);
    free(partials);
    return status;
}
