/* The time that the slowest process spent in each phase of training. */
#include "report/budget/advice.h"
#include "report/kinds.h"

/* The POSIX category takes the place after the last phase. */
enum {
    POSIX_PHASE = PFW_ROLE_ITEM + 1
};

/* The columns of the sums by process, and of their means. */
enum {
    SUM_ROLE,
    SUM_RUN_DIR,
    SUM_PROCESS,
    SUM_GENERATION,
    SUM_COUNT,
    SUM_TIME
};

enum {
    MEAN_TIME = 1,
    MEAN_COUNT
};

static const pfw_column COLUMNS[] = {
    {.name = "phase", .type = PFW_TYPE_TEXT},   {.name = "max_sum_dur", .type = PFW_TYPE_DURATION},
    {.name = "process", .type = PFW_TYPE_TEXT}, {.name = "mean_sum_dur", .type = PFW_TYPE_DURATION},
    {.name = "count", .type = PFW_TYPE_COUNT},
};

/* In a window the time is busy, which clips. The spans of one name on one thread do not overlap. */
static pfw_status sum_names(pfw_reporter *reporter, pfw_table *groups, pfw_error *error)
{
    static const char *const keys[] = {"cat", "name", "run_dir", "process", "tid"};
    bool is_clipped = pfw_selects_windows(reporter);
    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_expr_has(&reporter->tests, "dur"));
    pfw_table *answer;

    for (size_t at = 0; at < PFW_COUNT_OF(keys) - !is_clipped; at++)
        pfw_plan_group_by(plan, keys[at]);
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, is_clipped ? (pfw_aggregation){PFW_AGGREGATE_BUSY, .name = "sum_dur"}
                                        : (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &answer, error));
    *groups = *answer;

    pfw_cell *roles = pfw_reporter_add_roles(reporter, groups);

    for (size_t row = 0; roles && row < groups->row_count; row++) {
        if (pfw_cell_is(reporter->texts, pfw_cell_at(groups, 0, row), "POSIX"))
            roles[row] = POSIX_PHASE;
        else if (roles[row] > PFW_ROLE_ITEM)
            roles[row] = PFW_ROLE_NONE;
    }
    return roles ? PFW_OK : pfw_fail_memory(error);
}

/* A row for each phase and process, of the lowest generation that the process has. */
static pfw_status sum_processes(pfw_reporter *reporter, pfw_table **sums, pfw_error *error)
{
    static const char *const keys[] = {"role", "run_dir", "process", "generation"};
    pfw_table groups;

    PFW_TRY(sum_names(reporter, &groups, error));

    pfw_plan *plan = pfw_plan_open_table(&groups);

    pfw_plan_filter(plan, pfw_expr_between(&reporter->tests, "role", PFW_ROLE_ROOT, POSIX_PHASE));
    for (size_t at = 0; at < PFW_COUNT_OF(keys); at++)
        pfw_plan_group_by(plan, keys[at]);
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "count", "calls"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "sum_dur", "time"});
    for (size_t at = 0; at < PFW_COUNT_OF(keys); at++)
        pfw_plan_sort(plan, keys[at], PFW_ASCENDING);
    for (size_t at = 0; at < SUM_GENERATION; at++)
        pfw_plan_limit_per(plan, keys[at], 1);
    return pfw_reporter_ask(reporter, plan, sums, error);
}

/* Both get a row for each phase that was recorded, in the same order. */
static pfw_status compare_processes(pfw_reporter *reporter, const pfw_table *sums,
                                    pfw_table **slowest, pfw_table **means, pfw_error *error)
{
    pfw_plan *plan = pfw_plan_open_table(sums);

    pfw_plan_sort(plan, "role", PFW_ASCENDING);
    pfw_plan_sort(plan, "time", PFW_DESCENDING);
    pfw_plan_sort(plan, "process", PFW_ASCENDING);
    pfw_plan_limit_per(plan, "role", 1);
    PFW_TRY(pfw_reporter_ask(reporter, plan, slowest, error));

    plan = pfw_plan_open_table(sums);
    pfw_plan_group_by(plan, "role");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MEAN, .column = "time"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "calls"});
    pfw_plan_sort(plan, "role", PFW_ASCENDING);
    return pfw_reporter_ask(reporter, plan, means, error);
}

static void write_phases(pfw_reporter *reporter, const pfw_table *slowest, const pfw_table *means)
{
    pfw_table *table = pfw_reporter_section(
        reporter, (pfw_section_spec){
                      "phases", "Time in each phase: the largest and the mean sum of a process",
                      PFW_COLUMNS(COLUMNS), .bar = "max_sum_dur", .chart = PFW_CHART_BARS,
                      .series = {"max_sum_dur", "mean_sum_dur"}});
    size_t row = 0;

    for (pfw_cell phase = PFW_ROLE_ROOT; phase <= POSIX_PHASE; phase++) {
        pfw_cell name = pfw_reporter_text(
            reporter, phase == POSIX_PHASE ? "POSIX" : pfw_phase_name((pfw_role)phase));

        if (row == slowest->row_count || pfw_cell_at(slowest, SUM_ROLE, row) != phase) {
            pfw_reporter_row(
                reporter, table,
                (pfw_cell[]){name, PFW_MISSING, PFW_MISSING, PFW_MISSING, PFW_MISSING});
            continue;
        }
        pfw_reporter_row(reporter, table,
                         (pfw_cell[]){name, pfw_cell_at(slowest, SUM_TIME, row),
                                      pfw_cell_at(slowest, SUM_PROCESS, row),
                                      pfw_cell_at(means, MEAN_TIME, row),
                                      pfw_cell_at(means, MEAN_COUNT, row)});
        row++;
    }
}

static pfw_status make_phases(pfw_reporter *reporter, pfw_error *error)
{
    pfw_table *sums;
    pfw_table *slowest;
    pfw_table *means;

    PFW_TRY(sum_processes(reporter, &sums, error));
    PFW_TRY(compare_processes(reporter, sums, &slowest, &means, error));
    write_phases(reporter, slowest, means);

    if (!sums->row_count || pfw_cell_at(sums, SUM_ROLE, 0) == POSIX_PHASE) {
        PFW_TRY(pfw_budget_ranks(reporter, &(const pfw_table *){NULL}, error));
        return pfw_warn_of_no_role(reporter, "compute", "compute or another phase", error);
    }
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "fetch.block is the training step, fetch.iter the wait for a batch, and "
        "item the loading of a sample. An empty row was not recorded.%s",
        pfw_selects_profile(reporter)
            ? " In a profile, the first two are ProfilerStep#N and the DataLoader's span inside it."
            : "");
    return PFW_OK;
}

const pfw_report_kind PFW_PHASES_REPORT = {
    .heading = "Phases of training",
    .make = make_phases,
    .applies_to = PFW_ROLE(PREPROCESS) - PFW_ROLE(ROOT),
};
