/* The budget of each epoch and each step. */
#include <math.h>

#include "report/budget/advice.h"
#include "report/budget/shares.h"
#include "report/kinds.h"
#include "report/ranks/rows.h"

enum {
    /* A step is worth naming if it takes this many times the median. */
    SLOW_FACTOR = 2,
    /* And so is time outside epochs or steps, or spent waiting for one rank, from this share on. */
    NOTICEABLE_PERCENT = 5
};

typedef struct {
    pfw_reporter *reporter;
    const pfw_table *ranks;
    const pfw_table *periods;
    size_t number; /* the column of the epoch or of the step */
    const char *word;
} period_report;

static bool is_numbered(const period_report *self, size_t row)
{
    return pfw_cell_at(self->periods, self->number, row) != PFW_MISSING;
}

/* The first columns of an answer by period. Epochs have no step. */
enum {
    BY_RUN_DIR,
    BY_EPOCH,
    BY_STEP
};

/* The cells that a period gets from such answers. */
enum {
    BYTES,
    GPU_EVENTS,
    GPU_TIME,
    MEASURES
};

static const char *keys_of(const period_report *self)
{
    return self->number == PFW_PERIOD_STEP ? "run_dir,epoch,step" : "run_dir,epoch";
}

static pfw_status ask_bytes(const period_report *self, pfw_table **bytes, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    const pfw_roles transfers = PFW_ROLE(READ) | PFW_ROLE(WRITE) | PFW_ROLE(COPY);
    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_reporter_roles(reporter, transfers));

    return pfw_reporter_ask(reporter,
                            PFW_STAGES(plan, {.group_by = keys_of(self), .aggregates = "sum:size"}),
                            bytes, error);
}

/* GPU work is in the period of its launch, however much later it runs. */
static pfw_status ask_gpu_work(const period_report *self, pfw_table **work, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    pfw_plan *plan = pfw_reporter_plan(reporter, pfw_gpu_work_test(reporter));
    const char *by_gpu =
        pfw_reporter_format(reporter, "%s,rank,if(not has(rank), process)", keys_of(self));

    return pfw_reporter_ask(
        reporter,
        PFW_STAGES(plan, {.group_by = by_gpu, .aggregates = "events=count,time=busy"},
                   {.group_by = keys_of(self), .aggregates = "sum:events,sum:time"}),
        work, error);
}

/* By job: the folder that it is in, or missing for all if there is one job. */
static pfw_cell *list_folders(const period_report *self)
{
    size_t jobs = pfw_budget_threads(self->reporter)->job_count;
    pfw_cell *folders = pfw_arena_room(&self->reporter->scratch, jobs + 1, sizeof *folders);

    for (size_t row = 0; folders && row < self->ranks->row_count; row++) {
        pfw_cell job = pfw_cell_at(self->ranks, PFW_BUDGET_JOB, row);

        if (job != PFW_MISSING)
            folders[job] =
                jobs > 1 ? pfw_cell_at(self->ranks, PFW_BUDGET_RUN_DIR, row) : PFW_MISSING;
    }
    return folders;
}

/* Sets a cell for each period from a column. A period without a row has 0, unless no row has a
 * value. */
static void join_sums(const period_report *self, const pfw_table *sums, size_t sum,
                      const pfw_cell *folders, pfw_cell *cells)
{
    pfw_reporter *reporter = self->reporter;
    size_t key_count = BY_STEP + (self->number == PFW_PERIOD_STEP);
    pfw_dictionary rows = {0};
    bool has_values = false;

    for (size_t row = 0; row < sums->row_count; row++)
        has_values |= pfw_cell_at(sums, sum, row) != PFW_MISSING;
    for (size_t row = 0; row < self->periods->row_count; row++) {
        const pfw_cell key[] = {folders[pfw_cell_at(self->periods, PFW_PERIOD_JOB, row)],
                                pfw_cell_at(self->periods, PFW_PERIOD_EPOCH, row),
                                pfw_cell_at(self->periods, PFW_PERIOD_STEP, row)};

        reporter->failed |= pfw_number_cells(&rows, key, key_count) == PFW_NO_ID;
        cells[row] = has_values ? 0 : PFW_MISSING;
    }
    for (size_t at = 0; at < sums->row_count; at++) {
        const pfw_cell key[] = {folders[0] == PFW_MISSING ? PFW_MISSING
                                                          : pfw_cell_at(sums, BY_RUN_DIR, at),
                                pfw_cell_at(sums, BY_EPOCH, at),
                                key_count > BY_STEP ? pfw_cell_at(sums, BY_STEP, at) : 0};
        uint32_t row =
            pfw_dictionary_find(&rows, (pfw_bytes){(const char *)key, key_count * sizeof *key});

        if (row != PFW_NO_ID)
            pfw_reporter_add(reporter, &cells[row], pfw_cell_at(sums, sum, at));
    }
    pfw_dictionary_free(&rows);
}

/* A rank's number, or the name of a process without one. */
static pfw_cell waited_for(const period_report *self, size_t period)
{
    pfw_cell row = pfw_cell_at(self->periods, PFW_PERIOD_WAITED_FOR, period);

    return row == PFW_MISSING
               ? row
               : pfw_rank_key(pfw_cell_at(self->ranks, PFW_BUDGET_RANK, (size_t)row),
                              pfw_cell_at(self->ranks, PFW_BUDGET_PROCESS, (size_t)row));
}

static void write_rows(const period_report *self, pfw_section_spec spec, pfw_cell *const *measures,
                       const pfw_cell *folders)
{
    pfw_column columns[PFW_PERIOD_COLUMNS + MEASURES];
    pfw_cell cells[PFW_PERIOD_COLUMNS + MEASURES];
    bool has_gpus = self->reporter->roles & PFW_ROLES_OF_GPU;
    size_t copied = 0;

    for (size_t at = PFW_PERIOD_EPOCH; at <= PFW_PERIOD_RANKS; at++)
        if (at != PFW_PERIOD_STEP || self->number == at)
            columns[copied++] = self->periods->columns[at];
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        columns[copied++] = self->periods->columns[at];
    columns[copied] = (pfw_column){"bytes", .type = PFW_TYPE_BYTES};
    columns[copied + 1] = (pfw_column){"waited_for", .type = PFW_TYPE_ANY};
    columns[copied + 2] = self->periods->columns[PFW_PERIOD_DELAY];
    columns[copied + 3] = (pfw_column){"gpu_events", .type = PFW_TYPE_COUNT};
    columns[copied + 4] = (pfw_column){"gpu_time", .type = PFW_TYPE_DURATION};

    size_t last = copied + (has_gpus ? 5 : 3);

    columns[last] = (pfw_column){"run_dir", .type = PFW_TYPE_TEXT};
    spec.columns = columns;
    spec.column_count = last + (pfw_budget_threads(self->reporter)->job_count > 1);

    pfw_table *table = pfw_reporter_section(self->reporter, spec);

    for (size_t row = 0; row < self->periods->row_count; row++) {
        if (!is_numbered(self, row))
            continue;
        for (size_t at = 0; at < copied; at++)
            cells[at] = columns[at].cells[row];
        cells[copied] = measures[BYTES][row];
        cells[copied + 1] = waited_for(self, row);
        cells[copied + 2] = pfw_cell_at(self->periods, PFW_PERIOD_DELAY, row);
        cells[copied + 3] = measures[GPU_EVENTS][row];
        cells[copied + 4] =
            measures[GPU_TIME][row] / pfw_cell_at(self->periods, PFW_PERIOD_RANKS, row);
        cells[last] = folders[pfw_cell_at(self->periods, PFW_PERIOD_JOB, row)];
        pfw_reporter_row(self->reporter, table, cells);
    }
}

/* A narrow terminal also does without the two smallest parts. */
static void spare_parts(const period_report *self, pfw_section_spec *spec)
{
    static const char *const parts[] = {PFW_BUDGET_PARTS};
    pfw_shares shares = pfw_shares_of_periods(self->periods, 0, self->number, true);
    double *times_ns = shares.times_ns + PFW_BUDGET_COMPUTE;

    for (size_t spare = PFW_MAX_SERIES - 2; spare < PFW_MAX_SERIES; spare++) {
        size_t least = 0;

        for (size_t at = 1; at < PFW_COUNT_OF(parts); at++)
            least = times_ns[at] < times_ns[least] ? at : least;
        spec->spare[spare] = parts[least];
        times_ns[least] = INFINITY;
    }
}

static pfw_status add_section(const period_report *self, pfw_section_spec spec, pfw_error *error)
{
    size_t count = self->periods->row_count;
    pfw_cell *cells =
        pfw_arena_array(&self->reporter->scratch, MEASURES * count + 1, sizeof *cells);
    const pfw_cell *folders = list_folders(self);
    bool has_numbers = !pfw_column_is_empty(&self->periods->columns[self->number], 0, count);
    pfw_table *sums;

    if (!cells || !folders)
        return pfw_fail_memory(error);

    pfw_cell *const measures[MEASURES] = {cells, cells + count, cells + 2 * count};

    if (has_numbers) {
        PFW_TRY(ask_bytes(self, &sums, error));
        join_sums(self, sums, sums->column_count - 1, folders, measures[BYTES]);
    }
    if (has_numbers && self->reporter->roles & PFW_ROLES_OF_GPU) {
        PFW_TRY(ask_gpu_work(self, &sums, error));
        join_sums(self, sums, sums->column_count - 2, folders, measures[GPU_EVENTS]);
        join_sums(self, sums, sums->column_count - 1, folders, measures[GPU_TIME]);
    }
    spare_parts(self, &spec);
    write_rows(self, spec, measures, folders);
    return PFW_OK;
}

/* On the numbered periods of one job. */
static pfw_plan *plan_periods(const period_report *self, pfw_cell job)
{
    pfw_plan *plan = pfw_plan_open_table(self->periods);

    pfw_plan_filter(plan, pfw_expr_between(&self->reporter->tests, "job", job, job));
    pfw_plan_filter(plan, pfw_expr_has(&self->reporter->tests, self->word));
    return plan;
}

/* "step 3 of epoch 2" */
static const char *name_period(pfw_reporter *reporter, const pfw_table *periods, size_t row)
{
    const char *epoch = pfw_reporter_shown(reporter, periods, PFW_PERIOD_EPOCH, row);
    bool has_epoch = pfw_cell_at(periods, PFW_PERIOD_EPOCH, row) != PFW_MISSING;

    if (pfw_cell_at(periods, PFW_PERIOD_STEP, row) == PFW_MISSING)
        return pfw_reporter_format(reporter, "epoch %s", epoch);
    return pfw_reporter_format(reporter, "step %s%s%s",
                               pfw_reporter_shown(reporter, periods, PFW_PERIOD_STEP, row),
                               has_epoch ? " of epoch " : "", has_epoch ? epoch : "");
}

static pfw_status note_slowest(const period_report *self, pfw_cell job, double median_ns,
                               pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    pfw_plan *plan = plan_periods(self, job);
    pfw_table *slowest;

    pfw_plan_sort(plan, "span", PFW_DESCENDING);
    pfw_plan_sort(plan, "start", PFW_ASCENDING);
    pfw_plan_limit(plan, 1);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &slowest, error));

    double span_ns = (double)pfw_cell_at(slowest, PFW_BUDGET_SPAN, 0);
    pfw_cell delay = pfw_cell_at(slowest, PFW_PERIOD_DELAY, 0);
    pfw_shares shares = {0};

    if (span_ns < SLOW_FACTOR * median_ns)
        return PFW_OK;
    pfw_shares_add(&shares, slowest, 0, 1);
    pfw_reporter_note(reporter, PFW_NOTE_FINDING, "The slowest, %s, takes %s: %s.",
                      name_period(reporter, slowest, 0), pfw_human_time(span_ns).text,
                      (double)delay > (span_ns - median_ns) / 2
                          ? pfw_reporter_format(
                                reporter, "%s is behind the others by %s",
                                pfw_budget_label(reporter, (size_t)pfw_cell_at(
                                                               slowest, PFW_PERIOD_WAITED_FOR, 0)),
                                pfw_human_time((double)delay).text)
                          : pfw_shares_describe(reporter, &shares));
    return PFW_OK;
}

/* Some rank is last in every step, so one is named only if it causes most of the delay, and far
 * more than its share. */
static pfw_status note_waits(const period_report *self, pfw_cell job, double all_ns,
                             double all_delay_ns, pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    pfw_plan *plan = plan_periods(self, job);
    pfw_table *worst;

    pfw_plan_filter(plan, pfw_expr_has(&reporter->tests, "waited_for"));
    pfw_plan_group_by(plan, "waited_for");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "delay"});
    pfw_plan_sort(plan, "sum_delay", PFW_DESCENDING);
    pfw_plan_limit(plan, 1);
    PFW_TRY(pfw_reporter_ask(reporter, plan, &worst, error));

    double delay_ns = worst->row_count ? pfw_reporter_real(reporter, pfw_cell_at(worst, 2, 0)) : 0;

    if (delay_ns * 100 > all_ns * NOTICEABLE_PERCENT && delay_ns * 3 > all_delay_ns * 2)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "The others wait %s for %s, in %s %s%s.",
                          pfw_human_time(delay_ns).text,
                          pfw_budget_label(reporter, (size_t)pfw_cell_at(worst, 0, 0)),
                          pfw_human_count(pfw_cell_at(worst, 1, 0)).text, self->word,
                          pfw_plural(pfw_cell_at(worst, 1, 0), "", "s"));
    return PFW_OK;
}

static void note_outside(const period_report *self, pfw_cell job)
{
    pfw_shares all = pfw_shares_of_ranks(self->ranks, job);
    pfw_shares outside = pfw_shares_of_periods(self->periods, job, self->number, false);
    double outside_ns = outside.times_ns[PFW_BUDGET_SPAN];

    if (outside_ns * 100 > all.times_ns[PFW_BUDGET_SPAN] * NOTICEABLE_PERCENT)
        pfw_reporter_note(
            self->reporter, PFW_NOTE_FINDING, "Another %s%s lies outside the %ss: %s.",
            pfw_human_time(outside_ns / all.count).text, all.count > 1 ? " a rank" : "", self->word,
            pfw_shares_describe(self->reporter, &outside));
}

/* The columns of a job's totals. */
enum {
    COUNT,
    MEDIAN,
    ALL_TIME,
    ALL_DELAY
};

/* *is_described stays as it is if the job has no such period. */
static pfw_status note_job(const period_report *self, pfw_cell job, bool *is_described,
                           pfw_error *error)
{
    pfw_reporter *reporter = self->reporter;
    pfw_shares shares = pfw_shares_of_periods(self->periods, job, self->number, true);
    pfw_table *totals;

    if (!shares.count)
        return PFW_OK;

    pfw_plan *plan = plan_periods(self, job);

    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_PERCENTILE, "span", .percent = 50});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "span"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "delay"});
    PFW_TRY(pfw_reporter_ask(reporter, plan, &totals, error));

    pfw_cell count = pfw_cell_at(totals, COUNT, 0);
    double median_ns = pfw_reporter_real(reporter, pfw_cell_at(totals, MEDIAN, 0));
    double all_ns = pfw_reporter_real(reporter, pfw_cell_at(totals, ALL_TIME, 0));

    *is_described = true;
    pfw_reporter_note(reporter, PFW_NOTE_FINDING, "%s %s%s%s %s %s, with a median of %s: %s.",
                      pfw_human_count(count).text, self->word, pfw_plural(count, "", "s"),
                      pfw_job_suffix(reporter, self->ranks, job),
                      pfw_plural(count, "takes", "take"), pfw_human_time(all_ns).text,
                      pfw_human_time(median_ns).text, pfw_shares_describe(reporter, &shares));
    PFW_TRY(note_waits(self, job, all_ns,
                       pfw_reporter_real(reporter, pfw_cell_at(totals, ALL_DELAY, 0)), error));
    PFW_TRY(note_slowest(self, job, median_ns, error));
    note_outside(self, job);
    return PFW_OK;
}

static pfw_status note_jobs(const period_report *epochs, const period_report *steps,
                            pfw_error *error)
{
    pfw_reporter *reporter = steps->reporter;
    size_t jobs = PFW_MIN(pfw_budget_threads(reporter)->job_count, (size_t)PFW_DESCRIBED_JOBS);
    bool has_any = pfw_warn_of_mixed_jobs(reporter);

    for (size_t job = 0; job < jobs; job++) {
        bool is_described = false;

        PFW_TRY(note_job(steps, (pfw_cell)job, &is_described, error));
        if (!is_described)
            PFW_TRY(note_job(epochs, (pfw_cell)job, &is_described, error));
        has_any |= is_described;
    }
    if (!has_any && reporter->left_out)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Steps cannot be told apart, as the tracer aggregated their spans.");
    else if (!has_any)
        return pfw_warn_of_no_role(reporter, "step", "a step", error);
    return PFW_OK;
}

static pfw_status make_steps(pfw_reporter *reporter, pfw_error *error)
{
    pfw_section_spec spec = {"epochs",
                             "Each epoch, on the average rank",
                             .shown = 20,
                             .spare = {"ranks", "start", "bytes", "delay"},
                             .hides_empty = true,
                             .chart = PFW_CHART_STACKS,
                             .series = {PFW_BUDGET_PARTS}};
    period_report epochs = {reporter, .number = PFW_PERIOD_EPOCH, .word = "epoch"};
    period_report steps = {reporter, .number = PFW_PERIOD_STEP, .word = "step"};

    PFW_TRY(pfw_budget_ranks(reporter, &epochs.ranks, error));
    PFW_TRY(pfw_budget_periods(reporter, &epochs.periods, &steps.periods, error));
    steps.ranks = epochs.ranks;
    reporter->estimated = 0; /* only the budget by rank counts aggregated rows */

    pfw_warn_of_unused_names(reporter);
    PFW_TRY(note_jobs(&epochs, &steps, error));
    if (steps.periods->row_count)
        pfw_note_gpu_parts(reporter);
    PFW_TRY(add_section(&epochs, spec, error));
    spec.name = "steps";
    spec.chart = PFW_CHART_NONE;
    spec.title = "Each step, on the average rank";
    PFW_TRY(add_section(&steps, spec, error));
    pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                      "Times are as in the budget, and bytes are those of all ranks and their "
                      "workers. The rank waited for spent least time in communication or, where "
                      "none is traced, was busiest; delay is how far it is from the others' mean. "
                      "A narrow terminal leaves out some columns, which --format csv has.%s",
                      reporter->roles & PFW_ROLES_OF_GPU
                          ? " The parts are what the GPU did during a step; "
                            "gpu_events (of all ranks) and gpu_time are "
                            "the work that the step launched, which may run later."
                          : "");
    return PFW_OK;
}

const pfw_report_kind PFW_STEPS_REPORT = {
    .heading = "Epochs and steps",
    .make = make_steps,
    .example = "run/ --phase step=timestep",
    .applies_to = PFW_ROLE(EPOCH) | PFW_ROLE(STEP),
};
