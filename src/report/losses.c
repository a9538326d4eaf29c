#include "report/losses.h"

#include "report/join.h"
#include "trace/input_problems.h"

enum {
    LOSS_CPU,
    LOSS_BEGIN,
    LOSS_END /* at first its length */
};

static void note_problem(void *context, const pfw_problem *problem)
{
    pfw_losses *losses = context;

    losses->has_losses |= problem->kind == PFW_PROBLEM_LOST_EVENTS;
    losses->is_cut |= problem->kind == PFW_PROBLEM_CUT_INPUT;
    losses->lacks_clock |= problem->kind == PFW_PROBLEM_NO_CLOCK;
    losses->lacks_unit |= problem->kind == PFW_PROBLEM_UNKNOWN_UNIT;
}

/* Gives trace, cpu, ts and span. */
static pfw_status read_marks(pfw_reporter *reporter, pfw_table **marks, pfw_error *error)
{
    const pfw_stage stage = {.where = "cat == " PFW_LOSS_CAT " and name == " PFW_LOSS_NAME
                                      " and args.cpu >= 0 and args.span_ns > 0",
                             .fields = "trace,cpu=args.cpu,ts,span=args.span_ns"};
    pfw_selection *counters;

    PFW_TRY(pfw_selection_open(&counters, error));

    pfw_status status = pfw_selection_add(counters, "counters", NULL, error);
    if (status == PFW_OK)
        status =
            pfw_reporter_ask(reporter, pfw_plan_open_stages(counters, &stage, 1), marks, error);
    pfw_selection_close(counters);
    return status;
}

/* Joins those that overlap, so that their ends are in order too. */
static void merge(pfw_table *table)
{
    pfw_cell *cpus = table->columns[LOSS_CPU].cells;
    pfw_cell *begins = table->columns[LOSS_BEGIN].cells;
    pfw_cell *ends = table->columns[LOSS_END].cells;
    size_t kept = 0;

    for (size_t row = 0; row < table->row_count; row++) {
        if (!pfw_cell_is_integer(cpus[row]) || !pfw_cell_is_integer(ends[row]))
            continue;

        pfw_cell end_ns = begins[row] + PFW_MIN(ends[row], INT64_MAX / 2);
        if (kept && cpus[kept - 1] == cpus[row] && ends[kept - 1] >= begins[row]) {
            ends[kept - 1] = PFW_MAX(ends[kept - 1], end_ns);
            continue;
        }
        cpus[kept] = cpus[row];
        begins[kept] = begins[row];
        ends[kept++] = end_ns;
    }
    table->row_count = kept;
}

pfw_status pfw_losses_read(pfw_losses *losses, pfw_reporter *reporter, pfw_error *error)
{
    const pfw_stage by_trace = {.group_by = "trace", .aggregates = "events=count"};
    const pfw_stage in_order = {.where = "has(events)", .sort = "cpu,ts", .fields = "cpu,ts,span"};
    pfw_table *selected;
    pfw_table *marks;

    pfw_run_problems(reporter->run, note_problem, losses);
    if (!losses->has_losses)
        return PFW_OK;

    PFW_TRY(read_marks(reporter, &marks, error));
    losses->lacks_places = marks->row_count == 0;
    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_reporter_plan(reporter, NULL), by_trace),
                             &selected, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, marks, selected, 1, &marks, error));
    PFW_TRY(pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(marks), in_order),
                             &losses->stretches, error));
    merge(losses->stretches);
    return PFW_OK;
}

/* The first row that is of a later CPU, or has a later time in the column. */
static size_t first_after(const pfw_table *table, size_t cpu, size_t column, int64_t time_ns)
{
    size_t low = 0;

    for (size_t high = table->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        pfw_cell own = pfw_cell_at(table, LOSS_CPU, middle);

        if (own == (pfw_cell)cpu ? pfw_cell_at(table, column, middle) > time_ns
                                 : own > (pfw_cell)cpu)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool pfw_losses_find(const pfw_losses *losses, size_t cpu, int64_t begin_ns, int64_t end_ns,
                     pfw_lost_stretch *found)
{
    const pfw_table *table = losses->stretches;

    if (!table)
        return false;

    size_t first = first_after(table, cpu, LOSS_END, begin_ns);
    size_t end = first_after(table, cpu, LOSS_BEGIN, end_ns - 1);
    if (first >= end)
        return false;
    *found = (pfw_lost_stretch){PFW_MAX(begin_ns, pfw_cell_at(table, LOSS_BEGIN, first)),
                                PFW_MIN(end_ns, pfw_cell_at(table, LOSS_END, end - 1))};
    return true;
}
