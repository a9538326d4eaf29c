/* What got slower from one run to another, by how much, and whether that is more than noise. */
#include "report/makers.h"

#include <math.h>

#include "base/texts.h"
#include "stats/difference.h"
#include "write/render.h"

/* The chance that any name of two equal runs is called changed. All the tests share it. */
static const double FALSE_ALARM = 0.05;

/* Millions of calls make any drift of the machine significant. */
static const double LEAST_CHANGE_PERCENT = 5;

enum {
    BY_CAT,
    BY_NAME,
    BY_COUNT,
    BY_MEAN,
    BY_P99,
    BY_STDDEV,
    BY_UNIT,
    BY_QUARTILES
};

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
    COLUMN_COUNT
};

static const pfw_column COLUMNS[COLUMN_COUNT] = {
    {.name = "cat", .type = PFW_TYPE_TEXT},        {.name = "name", .type = PFW_TYPE_TEXT},
    {.name = "count_a", .type = PFW_TYPE_COUNT},   {.name = "count_b", .type = PFW_TYPE_COUNT},
    {.name = "mean_a", .type = PFW_TYPE_DURATION}, {.name = "mean_b", .type = PFW_TYPE_DURATION},
    {.name = "p99_a", .type = PFW_TYPE_DURATION},  {.name = "p99_b", .type = PFW_TYPE_DURATION},
    {.name = "change", .type = PFW_TYPE_REAL},     {.name = "effect_size", .type = PFW_TYPE_REAL},
    {.name = "added", .type = PFW_TYPE_DURATION},  {.name = "verdict", .type = PFW_TYPE_TEXT},
};

/* In the order of the table. */
typedef enum {
    SLOWER,
    UNSURE,
    NOISE,
    FASTER,
    ONLY_B,
    ONLY_A,
    VERDICT_COUNT
} verdict;

static const char *const VERDICTS[] = {"slower", "too few", "noise", "faster", "only B", "only A"};

typedef struct {
    pfw_cell cells[COLUMN_COUNT];
    pfw_summary_statistics sides[2];
    double tick_ns; /* of the coarser clock */
    verdict verdict;
    double added_ns;
    size_t arrival;
} pair;

typedef struct {
    pfw_reporter *reporter;
    pfw_dictionary ids;
    pair *pairs;
    bool is_approximate[2];
} comparison;

/* The same cell in the report's pool: run B has a pool of its own. */
static pfw_cell adopt(pfw_reporter *reporter, const pfw_table *groups, size_t column, size_t row)
{
    pfw_cell cell = pfw_cell_at(groups, column, row);

    if (!pfw_cell_is_text(cell))
        return cell;
    cell = pfw_texts_add(reporter->texts, pfw_texts_get(groups->texts, cell));
    reporter->failed |= cell == PFW_MISSING;
    return cell;
}

static double figure(const pfw_table *groups, size_t column, size_t row)
{
    return pfw_cell_magnitude(groups->texts, groups->columns[column].type,
                              pfw_cell_at(groups, column, row));
}

static pfw_summary_statistics statistics_of(const pfw_table *groups, size_t row)
{
    pfw_summary_statistics side = {.count = figure(groups, BY_COUNT, row),
                                   .mean = figure(groups, BY_MEAN, row),
                                   .stdev = figure(groups, BY_STDDEV, row)};

    for (size_t at = 0; at < PFW_COUNT_OF(side.quartiles); at++)
        side.quartiles[at] = figure(groups, BY_QUARTILES + at, row);
    return side;
}

static bool take_side(comparison *state, const pfw_table *groups, size_t side)
{
    pfw_reporter *reporter = state->reporter;

    state->is_approximate[side] = groups->columns[BY_P99].approximate;
    for (size_t row = 0; row < groups->row_count; row++) {
        pfw_cell key[] = {adopt(reporter, groups, BY_CAT, row),
                          adopt(reporter, groups, BY_NAME, row)};
        size_t known = state->ids.keys.count;
        uint32_t id = pfw_number_cells(&state->ids, key, 2);

        if (id == PFW_NO_ID)
            return false;

        pair *both = &state->pairs[id];

        if (id == known) {
            *both = (pair){.cells = {key[0], key[1], 0, 0}, .arrival = id};
            for (size_t column = MEAN; column < COLUMN_COUNT; column++)
                both->cells[column] = PFW_MISSING;
        }
        both->cells[COUNT + side] = adopt(reporter, groups, BY_COUNT, row);
        both->cells[MEAN + side] = adopt(reporter, groups, BY_MEAN, row);
        both->cells[P99 + side] = adopt(reporter, groups, BY_P99, row);
        both->sides[side] = statistics_of(groups, row);
        both->tick_ns = fmax(both->tick_ns, figure(groups, BY_UNIT, row));
    }
    return true;
}

static verdict classify_change(pfw_reporter *reporter, pair *both, double threshold)
{
    pfw_summary_statistics a = both->sides[0];
    pfw_summary_statistics b = both->sides[1];
    pfw_difference difference = pfw_difference_of(a, b);
    double gap_ns = b.mean - a.mean;

    both->added_ns =
        a.count > 0 && b.count > 0 ? gap_ns * b.count : a.mean * a.count + b.mean * b.count;
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? ONLY_B : ONLY_A;
    if (both->cells[MEAN] == PFW_MISSING || both->cells[MEAN + 1] == PFW_MISSING)
        return UNSURE;

    both->cells[ADDED] = pfw_reporter_number(reporter, (pfw_wide)both->added_ns);
    if (a.mean != 0 || gap_ns == 0)
        both->cells[CHANGE] = pfw_cell_from_real(gap_ns == 0 ? 0 : 100 * gap_ns / fabs(a.mean));
    if (!isnan(difference.effect_size))
        both->cells[EFFECT_SIZE] = pfw_cell_from_real(difference.effect_size);

    if (isnan(difference.p_value))
        return UNSURE;
    if (fmin(difference.p_value, difference.median_p_value) >= threshold ||
        100 * fabs(gap_ns) < LEAST_CHANGE_PERCENT * fabs(a.mean) || fabs(gap_ns) < both->tick_ns)
        return NOISE;
    return gap_ns > 0 ? SLOWER : FASTER;
}

static int compare_pairs(const void *left, const void *right)
{
    const pair *a = left;
    const pair *b = right;

    if (a->verdict != b->verdict)
        return a->verdict < b->verdict ? -1 : 1;
    if (a->added_ns != b->added_ns)
        return a->added_ns > b->added_ns ? -1 : 1;
    return PFW_COMPARE(a->arrival, b->arrival);
}

static void add_notes(pfw_reporter *reporter, const pfw_table *table, const size_t *counts)
{
    pfw_reporter_note(
        reporter, PFW_NOTE_FINDING,
        "From A to B: %zu slower, %zu faster, %zu within noise, %zu with too few calls "
        "to tell, %zu in one run only.",
        counts[SLOWER], counts[FASTER], counts[NOISE], counts[UNSURE],
        counts[ONLY_A] + counts[ONLY_B]);
    if (counts[SLOWER] > 0)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Worst: %s went from %s to %s a call, adding %s.",
                          pfw_reporter_shown(reporter, table, NAME, 0),
                          pfw_reporter_shown(reporter, table, MEAN, 0),
                          pfw_reporter_shown(reporter, table, MEAN + 1, 0),
                          pfw_reporter_shown(reporter, table, ADDED, 0));
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "Change is that of the mean, in percent; effect size is Cohen's d; added is the time that "
        "the change costs B. Slower and faster need a change of %.0f%% and a tick of the clock "
        "that passes a test of means or of medians, at %.2f for all names together.",
        LEAST_CHANGE_PERCENT, FALSE_ALARM);
}

static void write_comparison(comparison *state, size_t count)
{
    pfw_reporter *reporter = state->reporter;
    pfw_table *table = pfw_reporter_section(
        reporter,
        (pfw_section_spec){"compare", "Calls of A and B, worst regression first",
                           PFW_COLUMNS(COLUMNS), .shown = 40, .spare = {"cat", "count", "p99"}});
    size_t counts[VERDICT_COUNT] = {0};

    for (size_t at = 0; at < count; at++) {
        pair *both = &state->pairs[at];

        both->verdict = classify_change(reporter, both, FALSE_ALARM / (2 * (double)count));
        both->cells[VERDICT] = pfw_reporter_text(reporter, VERDICTS[both->verdict]);
        counts[both->verdict]++;
    }
    qsort(state->pairs, count, sizeof(pair), compare_pairs);
    for (size_t at = 0; at < count; at++)
        pfw_reporter_row(reporter, table, state->pairs[at].cells);
    if (reporter->failed || count == 0)
        return;

    for (size_t side = 0; side < 2; side++) {
        table->columns[P99 + side].approximate = state->is_approximate[side];
        table->columns[EFFECT_SIZE].approximate |= state->is_approximate[side];
    }
    add_notes(reporter, table, counts);
}

static pfw_status measure_run(pfw_reporter *reporter, pfw_run *run, pfw_table **groups,
                              pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, NULL);

    pfw_plan_group_by(plan, "cat");
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MEAN, .column = "dur"});
    pfw_plan_aggregate(plan,
                       (pfw_aggregation){PFW_AGGREGATE_PERCENTILE, .column = "dur", .percent = 99});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_STDDEV, .column = "dur"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "unit"});
    for (int quarters = 1; quarters <= 3; quarters++)
        pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_PERCENTILE, .column = "dur",
                                                   .percent = 25 * quarters});
    pfw_plan_sort(plan, "cat", PFW_ASCENDING);
    pfw_plan_sort(plan, "name", PFW_ASCENDING);
    return pfw_reporter_ask_run(reporter, run, plan, groups, error);
}

pfw_status pfw_make_compare(pfw_reporter *reporter, pfw_error *error)
{
    comparison state = {.reporter = reporter};
    pfw_table *a;
    pfw_table *b;

    PFW_TRY(measure_run(reporter, reporter->run, &a, error));
    PFW_TRY(measure_run(reporter, reporter->other, &b, error));
    reporter->result->matched_nothing = a->row_count + b->row_count == 0;

    state.pairs =
        pfw_arena_array(&reporter->scratch, a->row_count + b->row_count + 1, sizeof(pair));
    reporter->failed |= !state.pairs || !take_side(&state, a, 0) || !take_side(&state, b, 1);
    if (!reporter->failed)
        write_comparison(&state, state.ids.keys.count);
    pfw_dictionary_free(&state.ids);
    return PFW_OK;
}

pfw_status pfw_check_compare(const pfw_report_options *options, pfw_error *error)
{
    (void)options;
    (void)error;
    return PFW_OK;
}
