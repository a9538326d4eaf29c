#include "report/ranks/stragglers.h"

#include "report/budget/walk.h"
#include "report/ranks/rows.h"

/* Ranks are compared in the budget's times, and in this one. */
enum {
    BUSY = PFW_BUDGET_TIMES,
    MEASURES
};

typedef struct {
    double own_ns[MEASURES];
    double excess_ns[MEASURES];
    bool has_others;
    bool has_gpu;
} comparison;

/* Of sorted values, without the one at a place. */
static double median_of_others(const pfw_cell *sorted, size_t count, size_t own)
{
    size_t low = (count - 2) / 2;
    size_t high = (count - 1) / 2;

    return ((double)sorted[low + (low >= own)] + (double)sorted[high + (high >= own)]) / 2;
}

/* The table has the columns job, value and row, and is sorted by the first two. */
static void take_order(const pfw_table *order, size_t measure, comparison *ranks)
{
    const pfw_cell *values = order->columns[1].cells;

    for (size_t first = 0, end = 0; first < order->row_count; first = end) {
        while (end < order->row_count && pfw_cell_at(order, 0, end) == pfw_cell_at(order, 0, first))
            end++;
        for (size_t at = first; end - first > 1 && at < end; at++) {
            comparison *rank = &ranks[pfw_cell_at(order, 2, at)];

            rank->has_others = true;
            rank->own_ns[measure] = (double)values[at];
            rank->excess_ns[measure] =
                (double)values[at] - median_of_others(values + first, end - first, at - first);
        }
    }
}

static pfw_status compare_ranks(pfw_reporter *reporter, const pfw_table *ranks, pfw_column jobs,
                                comparison *compared, pfw_error *error)
{
    pfw_table table = {&jobs, 1, ranks->row_count, .texts = ranks->texts};
    pfw_cell *values = pfw_reporter_add_column(reporter, &table, "value", PFW_TYPE_DURATION);
    pfw_cell *rows = pfw_reporter_add_column(reporter, &table, "row", PFW_TYPE_ID);
    pfw_table *order;

    if (!values || !rows)
        return pfw_fail_memory(error);
    for (size_t measure = 0; measure < MEASURES; measure++) {
        for (size_t row = 0; row < ranks->row_count; row++) {
            values[row] =
                measure == BUSY ? pfw_budget_busy(ranks, row) : pfw_cell_at(ranks, measure, row);
            rows[row] = (pfw_cell)row;
        }

        pfw_plan *plan = pfw_plan_open_table(&table);

        pfw_plan_filter(plan, pfw_expr_has(&reporter->tests, "job"));
        pfw_plan_sort(plan, "job", PFW_ASCENDING);
        pfw_plan_sort(plan, "value", PFW_ASCENDING);
        PFW_TRY(pfw_reporter_ask(reporter, plan, &order, error));
        take_order(order, measure, compared);
    }
    return PFW_OK;
}

static bool is_known_by_program(const pfw_main_thread *thread)
{
    return thread->job != PFW_MISSING && !thread->has_loop &&
           thread->track.thread.cells[PFW_THREAD_RANK] == PFW_MISSING;
}

/* Processes with neither a rank nor a loop do equal work only if all run one program. */
static pfw_status list_jobs(pfw_reporter *reporter, const pfw_table *ranks, pfw_column *jobs,
                            pfw_error *error)
{
    const pfw_main_thread *threads = pfw_budget_threads(reporter)->rows.items;
    pfw_table rows = pfw_rank_rows(ranks);
    pfw_cell *cells = pfw_arena_room(&reporter->scratch, rows.row_count + 1, sizeof *cells);
    bool needs_programs = false;
    bool programs_differ = false;

    if (!cells)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < rows.row_count; row++)
        needs_programs |= is_known_by_program(&threads[row]);
    if (needs_programs)
        PFW_TRY(pfw_rank_rows_programs(reporter, &rows, error));
    for (size_t row = 1, last = rows.column_count - 1; needs_programs && row < rows.row_count;
         row++)
        programs_differ |= pfw_cell_at(&rows, last, row) != pfw_cell_at(&rows, last, 0);

    for (size_t row = 0; row < rows.row_count; row++)
        cells[row] =
            threads[row].stands_in || (programs_differ && is_known_by_program(&threads[row]))
                ? PFW_MISSING
                : threads[row].job;
    *jobs = (pfw_column){"job", PFW_TYPE_ID, .cells = cells};
    return PFW_OK;
}

static bool stands_out(const comparison *rank, double excess_ns, double usual_ns)
{
    return excess_ns * 100 > usual_ns * PFW_STRAGGLER_PERCENT &&
           excess_ns * 100 > rank->own_ns[PFW_BUDGET_SPAN] *
                                 (rank->has_gpu ? PFW_FINDING_PERCENT : PFW_NOTICEABLE_PERCENT);
}

/* Where collectives are not traced, the ranks that wait do so inside compute or other. So more
 * compute counts only if the rank is busier too, and more other if it communicates that much less.
 * Where traces are cut, a rank may only have been recorded for longer. */
static pfw_lag judge(const comparison *rank, bool has_cut_traces)
{
    static const size_t causes[] = {PFW_BUDGET_WAITING, PFW_BUDGET_CHECKPOINT, PFW_BUDGET_IO};
    const double *excess_ns = rank->excess_ns;
    double usual_ns = rank->own_ns[BUSY] - excess_ns[BUSY];
    double longer_ns = has_cut_traces ? PFW_MAX(excess_ns[PFW_BUDGET_SPAN], 0.0) : 0;
    double largest_ns = excess_ns[BUSY];
    size_t cause = PFW_BUDGET_COMPUTE;

    for (size_t at = 0; at < PFW_COUNT_OF(causes); at++) {
        largest_ns = PFW_MAX(largest_ns, excess_ns[causes[at]]);
        if (excess_ns[causes[at]] > excess_ns[cause])
            cause = causes[at];
    }
    if (stands_out(rank, largest_ns - longer_ns, usual_ns) && excess_ns[cause] > 0)
        return (pfw_lag){true, true, cause, excess_ns[cause]};

    /* A GPU does not wait inside its compute. */
    double compute_ns = excess_ns[PFW_BUDGET_COMPUTE];

    if (rank->has_gpu &&
        stands_out(rank, compute_ns - longer_ns, rank->own_ns[PFW_BUDGET_COMPUTE] - compute_ns))
        return (pfw_lag){true, true, PFW_BUDGET_COMPUTE, compute_ns};

    usual_ns += rank->own_ns[PFW_BUDGET_OTHER] - excess_ns[PFW_BUDGET_OTHER];
    if (stands_out(rank, PFW_MIN(excess_ns[PFW_BUDGET_OTHER], -excess_ns[PFW_BUDGET_COMMUNICATION]),
                   usual_ns))
        return (pfw_lag){true, true, PFW_BUDGET_OTHER, excess_ns[PFW_BUDGET_OTHER]};
    return (pfw_lag){.is_compared = true, .excess_ns = excess_ns[BUSY]};
}

static bool is_one_host(const pfw_stragglers *found)
{
    pfw_cell host = pfw_cell_at(found->ranks, PFW_BUDGET_HOST, found->worst);
    pfw_cell job = pfw_cell_at(found->ranks, PFW_BUDGET_JOB, found->worst);

    for (size_t row = 0; row < found->ranks->row_count; row++) {
        const pfw_lag *lag = &found->lags[row];
        bool is_there = pfw_cell_at(found->ranks, PFW_BUDGET_HOST, row) == host &&
                        pfw_cell_at(found->ranks, PFW_BUDGET_JOB, row) == job;

        if (lag->is_compared && (lag->is_straggler != is_there ||
                                 (is_there && lag->cause != found->lags[found->worst].cause)))
            return false;
    }
    return host != PFW_MISSING;
}

static void judge_ranks(pfw_reporter *reporter, const comparison *compared, pfw_lag *lags,
                        pfw_stragglers *found)
{
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);

    found->lags = lags;
    for (size_t row = 0; row < found->ranks->row_count; row++) {
        if (compared[row].has_others && reporter->roles & PFW_BUDGET_ROLES)
            lags[row] = judge(&compared[row], facts->cut_files || facts->failed_files);
        found->compared += lags[row].is_compared;
        if (lags[row].is_straggler &&
            (!found->count++ || lags[row].excess_ns > lags[found->worst].excess_ns))
            found->worst = row;
    }
    found->is_one_host = found->count > 1 && is_one_host(found);
}

pfw_status pfw_stragglers_find(pfw_reporter *reporter, pfw_stragglers *found, pfw_error *error)
{
    pfw_column jobs;

    *found = (pfw_stragglers){0};
    PFW_TRY(pfw_budget_ranks(reporter, &found->ranks, error));
    PFW_TRY(list_jobs(reporter, found->ranks, &jobs, error));

    size_t room = found->ranks->row_count + 1;
    comparison *compared = pfw_arena_array(&reporter->scratch, room, sizeof *compared);
    pfw_lag *lags = pfw_arena_array(&reporter->scratch, room, sizeof *lags);

    if (!compared || !lags)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < found->ranks->row_count; row++)
        compared[row].has_gpu = pfw_budget_threads(reporter)->rows.items[row].has_gpu;
    PFW_TRY(compare_ranks(reporter, found->ranks, jobs, compared, error));
    judge_ranks(reporter, compared, lags, found);
    return PFW_OK;
}

const char *pfw_budget_part_name(size_t column)
{
    static const char *const names[] = {
        [PFW_BUDGET_COMPUTE] = "compute",
        [PFW_BUDGET_COMMUNICATION] = "communication",
        [PFW_BUDGET_WAITING] = "waiting for data",
        [PFW_BUDGET_CHECKPOINT] = "checkpoints",
        [PFW_BUDGET_IO] = "I/O",
        [PFW_BUDGET_OTHER] = "other work",
    };

    return names[column];
}

const char *pfw_straggler_describe(pfw_reporter *reporter, const pfw_stragglers *found, size_t row)
{
    const pfw_lag *lag = &found->lags[row];
    double own_ns = (double)pfw_cell_at(found->ranks, lag->cause, row);

    return pfw_reporter_format(reporter, "%s spends %s on %s, where the median of the others is %s",
                               pfw_budget_label(reporter, row), pfw_human_time(own_ns).text,
                               lag->cause == PFW_BUDGET_COMPUTE &&
                                       pfw_budget_threads(reporter)->rows.items[row].has_gpu &&
                                       !(reporter->roles & PFW_ROLES_OF_COMPUTE)
                                   ? "GPU compute"
                                   : pfw_budget_part_name(lag->cause),
                               pfw_human_time(own_ns - lag->excess_ns).text);
}
