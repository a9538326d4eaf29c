/* What got slower from one run to another, by how much, and whether that is more than noise. */
#include "report/kinds.h"

#include <math.h>

#include "base/number.h"
#include "report/compare/change.h"
#include "report/gpu/sentences.h"
#include "report/join.h"
#include "trace/gpu.h"

/* Where a few uneven calls change this much, no test is sure, but the time is spent. */
static const double LARGE_CHANGE_PERCENT = 50;

/* A cause accounts for this share of the change in the job's time. */
static const double CAUSE_SHARE = 0.1;

/* Each figure of A is followed by that of B. */
enum {
    CAT,
    NAME,
    COUNT,
    MEAN = COUNT + 2,
    P99 = MEAN + 2,
    CHANGE = P99 + 2,
    EFFECT_SIZE,
    ADDED,
    VERDICT,
    SELF,
    MAX = SELF + 2,
    SHOWN_COLUMNS = MAX + 2,
    FINDING = SHOWN_COLUMNS, /* the verdict as a number */
    EFFECT_OF,
    PRECEDENCE,
    COLUMN_COUNT
};

static const pfw_column COLUMNS[COLUMN_COUNT] = {
    {.name = "cat", .type = PFW_TYPE_TEXT},        {.name = "name", .type = PFW_TYPE_TEXT},
    {.name = "count_a", .type = PFW_TYPE_COUNT},   {.name = "count_b", .type = PFW_TYPE_COUNT},
    {.name = "mean_a", .type = PFW_TYPE_DURATION}, {.name = "mean_b", .type = PFW_TYPE_DURATION},
    {.name = "p99_a", .type = PFW_TYPE_DURATION},  {.name = "p99_b", .type = PFW_TYPE_DURATION},
    {.name = "change", .type = PFW_TYPE_REAL},     {.name = "effect_size", .type = PFW_TYPE_REAL},
    {.name = "added", .type = PFW_TYPE_DURATION},  {.name = "verdict", .type = PFW_TYPE_TEXT},
    {.name = "self_a", .type = PFW_TYPE_DURATION}, {.name = "self_b", .type = PFW_TYPE_DURATION},
    {.name = "max_a", .type = PFW_TYPE_DURATION},  {.name = "max_b", .type = PFW_TYPE_DURATION},
    {.name = "finding", .type = PFW_TYPE_ID},      {.name = "effect_of", .type = PFW_TYPE_ID},
    {.name = "precedence", .type = PFW_TYPE_ID},
};

/* Whose time a name's time may only follow. */
typedef enum {
    NO_OTHER,
    OTHER_RANKS,
    OTHER_EVENTS /* a wait for the GPU, or a mark of the profiler */
} effect;

static const struct {
    const char *word;
    const char *in_sentence;
} VERDICTS[PFW_CHANGE_KINDS] = {
    {"slower", "slower"},
    {"faster", "faster"},
    {"more calls", "with more calls"},
    {"fewer calls", "with fewer calls"},
    {"outliers", "with outliers"},
    {"only B", "only in B"},
    {"only A", "only in A"},
    {"too few", "with too few calls to tell"},
    {"noise", "within noise"},
};

typedef struct {
    pfw_reporter *reporter;
    pfw_compared_runs runs;
    pfw_table *rows;
} comparison;

/* The rows, one for each name. */

static void fill_changes(const comparison *state, size_t row, pfw_cell *cells)
{
    pfw_reporter *reporter = state->reporter;
    pfw_change change = pfw_change_of(&state->runs, row);

    if (!isnan(change.percent))
        cells[CHANGE] = pfw_cell_from_real(change.percent);
    if (!isnan(change.effect_size))
        cells[EFFECT_SIZE] = pfw_cell_from_real(change.effect_size);
    if ((cells[SELF] != PFW_MISSING || cells[COUNT] == 0) &&
        (cells[SELF + 1] != PFW_MISSING || cells[COUNT + 1] == 0))
        cells[ADDED] = pfw_reporter_number(reporter, pfw_reporter_wide(reporter, cells[SELF + 1]) -
                                                         pfw_reporter_wide(reporter, cells[SELF]));
    cells[FINDING] = change.kind;
    cells[VERDICT] = pfw_reporter_text(reporter, VERDICTS[cells[FINDING]].word);
}

static effect effect_of(const pfw_reporter *reporter, pfw_cell cat, pfw_cell name)
{
    pfw_role role = pfw_run_classify(reporter->run, cat, name).role;
    bool is_synchronization =
        pfw_cell_is_text(cat) && pfw_cell_is_text(name) &&
        pfw_is_gpu_wait(pfw_texts_get(reporter->texts, cat), pfw_texts_get(reporter->texts, name));

    if (role == PFW_ROLE_COMMUNICATION || role == PFW_ROLE_GPU_COMMUNICATION)
        return OTHER_RANKS;
    return role == PFW_ROLE_MARK || is_synchronization ? OTHER_EVENTS : NO_OTHER;
}

static void add_row(const comparison *state, size_t row)
{
    static const size_t copies[][2] = {{COUNT, PFW_FIGURE_COUNT},
                                       {MEAN, PFW_FIGURE_MEAN},
                                       {P99, PFW_FIGURE_P99},
                                       {SELF, PFW_FIGURE_SELF},
                                       {MAX, PFW_FIGURE_MAX}};
    pfw_reporter *reporter = state->reporter;
    const pfw_table *names = state->runs.names;
    pfw_cell cells[COLUMN_COUNT] = {
        pfw_cell_at(names, PFW_COMPARED_CAT, row), pfw_cell_at(names, PFW_COMPARED_NAME, row),
        [CHANGE] = PFW_MISSING, [EFFECT_SIZE] = PFW_MISSING, [ADDED] = PFW_MISSING};

    for (size_t side = 0; side < 2; side++) {
        for (size_t at = 0; at < PFW_COUNT_OF(copies); at++)
            cells[copies[at][0] + side] =
                pfw_cell_at(names, pfw_figure_column(side, copies[at][1]), row);
        if (cells[COUNT + side] == PFW_MISSING)
            cells[COUNT + side] = 0;
    }
    if (pfw_cell_at(names, PFW_COMPARED_IS_NUMBERED, row) == 1)
        cells[NAME] = pfw_reporter_text(
            reporter,
            pfw_reporter_format(reporter, "%sN", pfw_texts_get(names->texts, cells[NAME]).data));
    cells[EFFECT_OF] = effect_of(reporter, cells[CAT], cells[NAME]);
    fill_changes(state, row, cells);
    pfw_reporter_row(reporter, state->rows, cells);
}

/* Its self time in the run, or in a step where the runs are compared by step. */
static double self_of(const comparison *state, size_t side, size_t row)
{
    return pfw_number_at(state->rows, SELF + side, row) /
           (state->runs.is_by_step ? (double)state->runs.steps[side] : 1);
}

/* How far its self time moved the way that the job's time did. 0 if that explains nothing. */
static double explained_ns(const comparison *state, size_t row)
{
    const pfw_table *rows = state->rows;
    double job_ns = state->runs.is_by_step ? state->runs.step_ns[0] : state->runs.wall_ns[0];

    if (state->runs.is_step_time && !state->runs.is_by_step)
        job_ns = fmin(job_ns, state->runs.step_ns[0] * (double)state->runs.steps[0]);

    double moved_ns =
        (self_of(state, 1, row) - self_of(state, 0, row)) * (state->runs.slowdown < 0 ? -1 : 1);
    bool is_noise = pfw_cell_at(rows, FINDING, row) == PFW_NOISE &&
                    fabs(pfw_number_at(rows, CHANGE, row)) < LARGE_CHANGE_PERCENT;

    if (is_noise || pfw_cell_at(rows, ADDED, row) == PFW_MISSING)
        return 0;
    return moved_ns > CAUSE_SHARE * job_ns * fmax(fabs(state->runs.slowdown), PFW_LEAST_CHANGE)
               ? moved_ns
               : 0;
}

/* Each rank waits in a collective for one slow rank, so waits outgrow what causes them. */
static pfw_status order_rows(const comparison *state, pfw_error *error)
{
    pfw_table *rows = state->rows;
    bool explains[OTHER_EVENTS + 1] = {false}; /* this row or a later one of its kind */

    PFW_TRY(pfw_reporter_sort(state->reporter, rows, ADDED, PFW_DESCENDING, error));
    for (size_t row = rows->row_count; row-- > 0;) {
        effect of = (effect)pfw_cell_at(rows, EFFECT_OF, row);

        explains[of] |= explained_ns(state, row) > 0 && pfw_number_at(rows, ADDED, row) > 0;
        rows->columns[PRECEDENCE].cells[row] = explains[of] ? OTHER_EVENTS - of : 0;
    }
    return pfw_reporter_sort(state->reporter, rows, PRECEDENCE, PFW_DESCENDING, error);
}

/* The prose. */

static const char *describe_times(pfw_reporter *reporter, const char *what, const double *times_ns)
{
    return pfw_reporter_format(reporter, "%s went from %s to %s", what,
                               pfw_human_time(times_ns[0]).text, pfw_human_time(times_ns[1]).text);
}

static void note_job(const comparison *state)
{
    pfw_reporter *reporter = state->reporter;
    const pfw_compared_runs *runs = &state->runs;
    const char *wall = describe_times(
        reporter, reporter->options->selection ? "the selected events' span" : "the wall time",
        runs->wall_ns);
    const char *step = describe_times(reporter, "a step", runs->step_ns);
    const char *change =
        fabs(state->runs.slowdown) < PFW_LEAST_CHANGE
            ? "about as fast as"
            : pfw_reporter_format(reporter, "%.0f%% %s than", 100 * fabs(state->runs.slowdown),
                                  state->runs.slowdown > 0 ? "slower" : "faster");

    if (state->runs.is_by_step)
        pfw_reporter_note(
            reporter, PFW_NOTE_FINDING,
            "B's steps are %s A's: %s. A has %s steps over all ranks and B %s, and %s.", change,
            step, pfw_human_count(runs->steps[0]).text, pfw_human_count(runs->steps[1]).text, wall);
    else if (state->runs.is_step_time)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "B's steps are %s A's: %s, and %s.", change,
                          step, wall);
    else if (runs->step_ns[0] > 0 && runs->step_ns[1] > 0)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "B is %s A: %s, and %s.", change, wall, step);
    else
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "B is %s A: %s.", change, wall);
}

static const char *shown_name(const comparison *state, size_t row)
{
    const char *name = pfw_reporter_shown(state->reporter, state->rows, NAME, row);
    pfw_cell cat = pfw_cell_at(state->rows, CAT, row);

    return !state->reporter->result->has_own_kernels &&
                   pfw_gpu_part_of_cell(state->rows->texts, cat) == PFW_GPU_WORK
               ? pfw_short_kernel_name(state->reporter, name)
               : name;
}

static const char *describe_row(const comparison *state, size_t row)
{
    static const struct {
        const char *what;
        size_t column;
    } reasons[PFW_CHANGE_KINDS] = {
        [PFW_MORE_CALLS] = {"its calls", COUNT},
        [PFW_FEWER_CALLS] = {"its calls", COUNT},
        [PFW_ONLY_A] = {"its calls", COUNT},
        [PFW_ONLY_B] = {"its calls", COUNT},
        [PFW_OUTLIERS] = {"most calls are as before, but the slowest", MAX},
    };
    pfw_reporter *reporter = state->reporter;
    pfw_cell found = pfw_cell_at(state->rows, FINDING, row);
    size_t column = reasons[found].what ? reasons[found].column : MEAN;
    double added_ns = pfw_number_at(state->rows, ADDED, row);

    if (state->runs.is_by_step || pfw_cell_at(state->rows, EFFECT_OF, row) != NO_OTHER)
        return pfw_reporter_format(
            reporter, "%s: %s", shown_name(state, row),
            describe_times(reporter,
                           state->runs.is_by_step ? "its self time a step"
                                                  : "its self time over all threads",
                           (double[]){self_of(state, 0, row), self_of(state, 1, row)}));
    return pfw_reporter_format(
        reporter, "%s, with %s %s self time over all threads: %s went from %s to %s",
        shown_name(state, row), pfw_human_time(fabs(added_ns)).text, added_ns > 0 ? "more" : "less",
        reasons[found].what ? reasons[found].what : "the mean call",
        pfw_reporter_shown(reporter, state->rows, column, row),
        pfw_reporter_shown(reporter, state->rows, column + 1, row));
}

/* The row of this kind that explains most. SIZE_MAX if none explains any. */
static size_t find_cause(const comparison *state, effect kind)
{
    size_t cause = SIZE_MAX;
    double most_ns = 0;

    for (size_t row = 0; row < state->rows->row_count; row++) {
        if (pfw_cell_at(state->rows, EFFECT_OF, row) != kind || explained_ns(state, row) <= most_ns)
            continue;
        cause = row;
        most_ns = explained_ns(state, row);
    }
    return cause;
}

static void note_causes(const comparison *state)
{
    const char *change = state->runs.slowdown > 0 ? "increase" : "saving";
    size_t cause = find_cause(state, NO_OTHER);
    size_t wait = find_cause(state, OTHER_RANKS);

    if (cause != SIZE_MAX)
        pfw_reporter_note(state->reporter, PFW_NOTE_FINDING, "The largest %s%s is in %s.", change,
                          wait == SIZE_MAX ? "" : " outside communication",
                          describe_row(state, cause));
    if (wait != SIZE_MAX)
        pfw_reporter_note(
            state->reporter, PFW_NOTE_FINDING,
            "In communication, which includes waiting for other ranks, the largest %s is in %s.",
            change, describe_row(state, wait));
}

static void note_counts(const comparison *state)
{
    size_t counts[PFW_CHANGE_KINDS] = {0};
    pfw_buffer text = {0};

    for (size_t row = 0; row < state->rows->row_count; row++)
        counts[pfw_cell_at(state->rows, FINDING, row)]++;
    for (size_t at = 0; at < PFW_CHANGE_KINDS; at++)
        if (counts[at] > 0)
            pfw_buffer_format(&text, "%s%zu %s", text.length ? ", " : "", counts[at],
                              VERDICTS[at].in_sentence);
    pfw_reporter_note(state->reporter, PFW_NOTE_FINDING, "Names from A to B: %s.",
                      pfw_reporter_keep(state->reporter, &text));
}

static void add_notes(const comparison *state)
{
    if (!isnan(state->runs.slowdown))
        note_job(state);
    if (fabs(state->runs.slowdown) >= PFW_LEAST_CHANGE)
        note_causes(state);
    note_counts(state);
    if (state->runs.is_by_step)
        pfw_reporter_note(state->reporter, PFW_NOTE_METHOD,
                          "The runs take different numbers of steps, which added includes.");
    pfw_reporter_note(
        state->reporter, PFW_NOTE_METHOD,
        "Added is the change in total self time; waits follow their causes. Change is that "
        "of the mean, in percent, and effect size is Cohen's d. Slower and faster need a change of "
        "%.0f%% and a tick of the clock that passes a test of means or of medians, at %.2f for all "
        "names together.",
        100 * PFW_LEAST_CHANGE, PFW_FALSE_ALARM);
}

/* The whole. */

static pfw_status write_names(comparison *state, pfw_error *error)
{
    const pfw_section_spec spec = {"compare", "Calls of A and B, most added time first",
                                   .shown = 40, .spare = {"max", "self", "cat", "p99", "effect"}};
    const pfw_table *names = state->runs.names;

    state->rows = pfw_working_table(state->reporter, COLUMNS, COLUMN_COUNT);
    if (!state->rows)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < names->row_count; row++)
        add_row(state, row);
    for (size_t side = 0; side < 2; side++) {
        bool is_approximate = names->columns[pfw_figure_column(side, PFW_FIGURE_P99)].approximate;

        state->rows->columns[P99 + side].approximate = is_approximate;
        state->rows->columns[SELF + side].approximate = is_approximate;
        state->rows->columns[EFFECT_SIZE].approximate |= is_approximate;
        state->rows->columns[ADDED].approximate |= is_approximate;
    }
    PFW_TRY(order_rows(state, error));

    pfw_table shown = *state->rows;

    shown.column_count = SHOWN_COLUMNS;
    pfw_reporter_section_of(state->reporter, spec, &shown);
    return PFW_OK;
}

static pfw_status parse_share(const char *text, double *share, pfw_error *error)
{
    size_t length = strlen(text);
    pfw_decimal percent;

    if (length == 0 || text[length - 1] != '%' ||
        !pfw_decimal_parse((pfw_bytes){text, length - 1}, &percent) || percent.mantissa < 0)
        return pfw_fail(error, PFW_USAGE, "--fail-on takes a percentage, as in 10%%, not '%s'",
                        text);
    *share = (double)percent.mantissa * pow(10, percent.exponent) / 100;
    return PFW_OK;
}

/* A gate that has nothing to measure must not pass. */
static pfw_status check_gate(const comparison *state, pfw_error *error)
{
    double allowed = 0;

    PFW_TRY(parse_share(state->reporter->options->fail_on, &allowed, error));
    if (isnan(state->runs.slowdown))
        return pfw_fail(error, PFW_BAD_INPUT,
                        "cannot tell whether B is slower: each run must be one job, with selected "
                        "events that span some time");
    state->reporter->result->report.has_regressed = state->runs.slowdown > allowed;
    return PFW_OK;
}

static pfw_status make_compare(pfw_reporter *reporter, pfw_error *error)
{
    comparison state = {.reporter = reporter};

    PFW_TRY(pfw_compare_runs(reporter, &state.runs, error));
    reporter->result->matched_nothing = state.runs.names->row_count == 0;
    PFW_TRY(write_names(&state, error));
    if (state.rows->row_count > 0)
        add_notes(&state);
    return reporter->options->fail_on ? check_gate(&state, error) : PFW_OK;
}

static pfw_status check_options(const pfw_report_options *options, pfw_error *error)
{
    double share;

    return options->fail_on ? parse_share(options->fail_on, &share, error) : PFW_OK;
}

static const pfw_report_option OPTIONS[] = {
    {"fail-on", "SHARE", PFW_REPORT_TEXT, PFW_REPORT_MEMBER(fail_on),
     "exit with 3 if B is this much slower"},
    {0},
};

const pfw_report_kind PFW_COMPARE_REPORT = {
    .heading = "What changed",
    .make = make_compare,
    .example = "before/ after/ --fail-on 10%",
    .options = OPTIONS,
    .check = check_options,
};
