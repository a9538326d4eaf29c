/* Where each rank's time went. */
#include "report/budget/advice.h"
#include "report/budget/shares.h"
#include "report/budget/walk.h"
#include "report/kinds.h"
#include "report/ranks/rows.h"
#include "report/ranks/stragglers.h"

/* Adds the columns by which the worst come first. */
static bool add_lags(pfw_reporter *reporter, pfw_table *rows, const pfw_stragglers *found)
{
    pfw_cell *lags = pfw_reporter_add_column(reporter, rows, "lag", PFW_TYPE_REAL);
    pfw_cell *busy = pfw_reporter_add_column(reporter, rows, "busy", PFW_TYPE_DURATION);

    for (size_t row = 0; lags && busy && row < rows->row_count; row++) {
        const pfw_rank_verdict *verdict = &found->verdicts[row];

        lags[row] = verdict->is_straggler ? pfw_cell_from_real(verdict->excess_ns) : PFW_MISSING;
        busy[row] = pfw_budget_busy(found->ranks, row);
    }
    return lags && busy;
}

/* For a page, where hosts have several ranks of one job. */
static pfw_status add_hosts(pfw_reporter *reporter, const pfw_table *rows, pfw_error *error)
{
    const pfw_section_spec spec = {"hosts",
                                   "The average rank of each host; busiest first",
                                   .shown = 16,
                                   .chart = PFW_CHART_STACKS,
                                   .series = {PFW_BUDGET_PARTS},
                                   .is_only_drawn = true};
    pfw_plan *plan = pfw_plan_open_table(rows);
    pfw_table *hosts;

    pfw_plan_filter(plan, pfw_expr_has(&reporter->tests, "job"));
    pfw_plan_group_by(plan, "host");
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MEAN, rows->columns[at].name,
                                                   .name = rows->columns[at].name});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MEAN, "busy", .name = "busy"});
    pfw_plan_sort(plan, "busy", PFW_DESCENDING);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &hosts, error));

    if (hosts->row_count > 1 && hosts->row_count < rows->row_count &&
        pfw_budget_threads(reporter)->job_count == 1)
        pfw_reporter_section_of(reporter, spec, hosts);
    return PFW_OK;
}

static pfw_status add_ranks(pfw_reporter *reporter, const pfw_stragglers *found, pfw_error *error)
{
    static const char *const shown[] = {"rank", "host", "span", PFW_BUDGET_PARTS, NULL};
    static const char *const worst_first[] = {"lag", "busy", NULL};
    const pfw_section_spec spec = {
        "budget",
        reporter->roles & PFW_ROLES_OF_GPU ? "Time of each rank's main thread and GPU; worst first"
                                           : "Time of each rank's main thread; worst first",
        .shown = 16, .chart = PFW_CHART_STACKS, .series = {PFW_BUDGET_PARTS}};
    pfw_table rows = *found->ranks;

    if (!add_lags(reporter, &rows, found))
        return pfw_fail_memory(error);
    if (rows.row_count && pfw_cell_at(&rows, PFW_BUDGET_RANK, rows.row_count - 1) == PFW_MISSING)
        PFW_TRY(pfw_rank_rows_programs(reporter, &rows, error));
    PFW_TRY(pfw_rank_rows_section(reporter, spec, &rows,
                                  (pfw_rank_layout){shown, .worst_first = worst_first}, error));
    return add_hosts(reporter, &rows, error);
}

/* Time in collectives is not the network's fault where the ranks wait for one of them. */
static const char *describe_waits(pfw_reporter *reporter, const pfw_stragglers *found, pfw_cell job,
                                  const pfw_shares *shares)
{
    if (!found->count || pfw_cell_at(found->ranks, PFW_BUDGET_JOB, found->worst) != job)
        return "";

    double all_ns = shares->times_ns[PFW_BUDGET_COMMUNICATION];
    double least_ns = (double)pfw_cell_at(found->ranks, PFW_BUDGET_COMMUNICATION, found->worst);
    bool is_waited_for = least_ns * shares->count < all_ns / 2;

    return pfw_reporter_format(reporter, "%s%s%s",
                               is_waited_for ? "; most of that communication is waiting for "
                                             : "; it has ",
                               found->is_one_host ? "a slow host: "
                               : found->count > 1 ? "stragglers: "
                                                  : "a straggler: ",
                               pfw_straggler_describe(reporter, found, found->worst));
}

/* "2.41 s of the average rank" */
static const char *describe_subject(pfw_reporter *reporter, const pfw_table *ranks, pfw_cell job,
                                    const pfw_shares *shares)
{
    pfw_human span = pfw_human_time(shares->times_ns[PFW_BUDGET_SPAN] / shares->count);
    size_t row = 0;

    while (pfw_cell_at(ranks, PFW_BUDGET_JOB, row) != job)
        row++;
    if (shares->count == 1)
        return pfw_reporter_format(reporter, "%s of %s", span.text,
                                   pfw_budget_label(reporter, row));
    return pfw_reporter_format(reporter, "%s of the average %s%s", span.text,
                               pfw_cell_at(ranks, PFW_BUDGET_RANK, row) == PFW_MISSING ? "process"
                                                                                       : "rank",
                               pfw_job_suffix(reporter, ranks, job));
}

/* Where only I/O is traced, that of other threads would else go unmentioned. */
static void note_other_threads(pfw_reporter *reporter, const pfw_table *ranks)
{
    double main_ns = 0;
    double all_ns =
        pfw_reporter_real(reporter, pfw_role_total(reporter, PFW_ROLES_OF_IO, PFW_TOTAL_TIME));

    for (size_t row = 0; row < ranks->row_count; row++)
        main_ns += (double)pfw_cell_at(ranks, PFW_BUDGET_IO, row);
    if (all_ns > 2 * main_ns && !reporter->options->selection &&
        pfw_budget_threads(reporter)->job_count == 1)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "That is of main threads. All threads together spend %s in I/O calls.",
                          pfw_human_time(all_ns).text);
}

static void note_job(pfw_reporter *reporter, const pfw_stragglers *found, const pfw_table *steps,
                     pfw_cell job)
{
    pfw_shares all = pfw_shares_of_ranks(found->ranks, job);
    pfw_shares in_steps = pfw_shares_of_periods(steps, job, PFW_PERIOD_STEP, true);
    const double *times_ns = all.times_ns;

    if (times_ns[PFW_BUDGET_SPAN] <= 0)
        return;

    const char *subject = describe_subject(reporter, found->ranks, job, &all);
    const char *waits = describe_waits(reporter, found, job, &all);

    if (times_ns[PFW_BUDGET_IO] > 0 && !(reporter->roles & PFW_BUDGET_ROLES & ~PFW_ROLES_OF_IO)) {
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "I/O takes %s, or %.1f%%, of the %s%s.",
                          pfw_human_time(times_ns[PFW_BUDGET_IO] / all.count).text,
                          100 * times_ns[PFW_BUDGET_IO] / times_ns[PFW_BUDGET_SPAN], subject,
                          waits);
        note_other_threads(reporter, found->ranks);
        return;
    }

    const char *of_all = pfw_shares_describe(reporter, &all);
    const char *of_steps = pfw_shares_describe(reporter, &in_steps);

    pfw_reporter_note(reporter, PFW_NOTE_FINDING, "The %s is %s%s.", subject, of_all, waits);
    if (*of_steps && strcmp(of_steps, of_all) != 0)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "Within steps it is %s.", of_steps);
}

static void note_method(pfw_reporter *reporter, const char *own_spans)
{
    const pfw_main_threads *threads = pfw_budget_threads(reporter);
    bool has_gpus = reporter->roles & PFW_ROLES_OF_GPU;
    size_t stand_ins = 0;

    for (size_t row = 0; row < threads->rows.count; row++)
        stand_ins += threads->rows.items[row].stands_in;
    if (stand_ins)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "%zu %s of a worker, as no event of the main thread is selected",
                          stand_ins, pfw_plural((int64_t)stand_ins, "row is", "rows are"));
    if (own_spans)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "To split other, give the job's own spans (%s) a role, as in --phase "
                          "%s=NAMES.",
                          own_spans, pfw_selects_profile(reporter) ? "waiting" : "compute");
    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "Each moment counts once, for the first of checkpoint, %scommunication, "
                      "waiting, compute and io that covers it. Other is the rest: %swhatever the "
                      "trace does not name%s. Workers and other threads are left out.%s",
                      has_gpus ? "the GPU's compute, " : "",
                      has_gpus ? "launches, copies, and " : "",
                      reporter->options->selection ? ", or the selection leaves out" : "",
                      pfw_computing_note(reporter));
}

static pfw_status make_budget(pfw_reporter *reporter, pfw_error *error)
{
    pfw_stragglers found;
    const pfw_table *epochs;
    const pfw_table *steps;
    const char *own_spans = NULL;

    PFW_TRY(pfw_stragglers_find(reporter, true, &found, error));
    PFW_TRY(add_ranks(reporter, &found, error));

    /* The steps serve one sentence, which needs no warning if it cannot be had. */
    uint64_t left_out = reporter->left_out;

    PFW_TRY(pfw_budget_periods(reporter, &epochs, &steps, error));
    reporter->left_out = left_out;

    size_t jobs = PFW_MIN(pfw_budget_threads(reporter)->job_count, (size_t)PFW_DESCRIBED_JOBS);

    pfw_warn_of_mixed_jobs(reporter);
    for (size_t job = 0; job < jobs; job++)
        note_job(reporter, &found, steps, (pfw_cell)job);
    pfw_note_gpu_parts(reporter);
    if (!(reporter->roles & PFW_ROLES_OF_COMPUTE))
        PFW_TRY(pfw_list_own_spans(reporter, &own_spans, error));
    pfw_warn_of_unused_names(reporter);
    note_method(reporter, own_spans);
    return PFW_OK;
}

const pfw_report_kind PFW_BUDGET_REPORT = {
    .heading = "Where each rank's time went",
    .make = make_budget,
    .example = "run/ --during 10s..20s",
    .applies_to = PFW_WITH_DURATIONS,
    .make_in_page = pfw_make_budget_with_heat_maps,
};
