#include "report/budget/aggregated.h"

enum {
    CAT = PFW_THREAD_COLUMNS,
    NAME,
    CALLS,
    TIME
};

/* One stretch of work can be recorded under several generations of names, and as the spans inside
 * it too. Each of these is summed apart, and the largest sum counts. */
enum {
    INNER_SPANS = PFW_GENERATIONS,
    RECORDINGS
};

typedef struct {
    pfw_wide times_ns[PFW_BUDGET_TIMES][RECORDINGS];
} rank_sums;

static pfw_status ask_sums(pfw_reporter *reporter, pfw_table **sums, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_reporter_roles(reporter, PFW_BUDGET_ROLES));

    pfw_plan_filter(plan, pfw_expr_is(&reporter->tests, "kind", PFW_LITERAL("aggregated")));
    pfw_plan_group_by_thread(plan);
    pfw_plan_group_by(plan, "cat");
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    return pfw_reporter_ask(reporter, plan, sums, error);
}

/* Gives its calls, or 0 if they are no main thread's. */
static uint64_t add_sum(pfw_reporter *reporter, const pfw_main_threads *threads,
                        const pfw_table *table, size_t row, rank_sums *sums)
{
    pfw_thread thread = pfw_thread_of_row(table, row);
    uint32_t rank =
        pfw_main_threads_row(threads, thread.cells[PFW_THREAD_RUN_DIR],
                             thread.cells[PFW_THREAD_RANK], thread.cells[PFW_THREAD_PROCESS]);

    if (rank == PFW_NO_ID ||
        memcmp(&thread, &threads->rows.items[rank].track.thread, sizeof thread) != 0)
        return 0;

    pfw_event_class found = pfw_run_classify(reporter->run, pfw_cell_at(table, CAT, row),
                                             pfw_cell_at(table, NAME, row));
    bool is_inner = (PFW_ROLES_IN_COMPUTE | PFW_ROLE(ITEM)) & 1U << found.role;

    sums[rank]
        .times_ns[pfw_budget_part_of(found.role)][is_inner ? INNER_SPANS : found.generation] +=
        pfw_reporter_wide(reporter, pfw_cell_at(table, TIME, row));
    return (uint64_t)pfw_reporter_wide(reporter, pfw_cell_at(table, CALLS, row));
}

/* Spans of a part may be single events under another name, so only what exceeds those is added.
 * I/O is taken to lie inside checkpoints and waiting, as far as it fits. */
static void move_from_other(pfw_table *ranks, size_t row, size_t part, const rank_sums *sums)
{
    pfw_cell *other = &ranks->columns[PFW_BUDGET_OTHER].cells[row];
    pfw_cell *own = &ranks->columns[part].cells[row];
    pfw_wide time_ns = sums->times_ns[part][0];

    for (size_t at = 1; at < RECORDINGS; at++)
        time_ns = PFW_MAX(time_ns, sums->times_ns[part][at] - *own);
    if (part == PFW_BUDGET_IO)
        time_ns -= pfw_cell_at(ranks, PFW_BUDGET_CHECKPOINT, row) +
                   pfw_cell_at(ranks, PFW_BUDGET_WAITING, row);
    ranks->columns[part].approximate |= time_ns != 0 && (time_ns > 0 || sums->times_ns[part][0]);

    int64_t moved_ns = (int64_t)PFW_MAX(PFW_MIN(time_ns, (pfw_wide)*other), (pfw_wide)0);

    *own += moved_ns;
    *other -= moved_ns;
    ranks->columns[PFW_BUDGET_OTHER].approximate |= ranks->columns[part].approximate;
}

pfw_status pfw_budget_add_aggregated(pfw_reporter *reporter, const pfw_main_threads *threads,
                                     pfw_table *ranks, uint64_t *calls, pfw_error *error)
{
    static const size_t order[] = {PFW_BUDGET_CHECKPOINT, PFW_BUDGET_COMMUNICATION,
                                   PFW_BUDGET_WAITING, PFW_BUDGET_COMPUTE, PFW_BUDGET_IO};
    pfw_table *table;

    *calls = 0;
    if (!pfw_run_describe(reporter->run)->aggregated_calls)
        return PFW_OK;
    PFW_TRY(ask_sums(reporter, &table, error));

    rank_sums *sums = calloc(ranks->row_count + 1, sizeof *sums);

    if (!sums)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < table->row_count; row++)
        *calls += add_sum(reporter, threads, table, row, sums);
    for (size_t row = 0; row < ranks->row_count; row++)
        for (size_t at = 0; at < PFW_COUNT_OF(order); at++)
            move_from_other(ranks, row, order[at], &sums[row]);
    free(sums);
    return PFW_OK;
}
