/* The states that add: counts, sums and sums of squares. */
#include "exec/aggregate/any_sums.h"
#include "exec/aggregate/states.h"
#include "exec/field_statistics.h"

enum {
    FEW_GROUPS = 64,
    COUNT_SHIFT = 48, /* a lane's word has a count above a sum */
};

/* Whether the rows can be added a run at a time, with no test of each cell. */
static inline bool has_plain_runs(const pfw_grouped_rows *rows, const pfw_vector *vector)
{
    return rows->run_count && !rows->weights && vector->kinds == PFW_CELLS_NUMBERS;
}

static inline bool has_few_groups(const pfw_group_table *table, const pfw_grouped_rows *rows)
{
    return !rows->run_count && !rows->weights && table->groups.count <= FEW_GROUPS &&
           rows->count >= PFW_LANES * table->groups.count && !(rows->count >> (64 - COUNT_SHIFT));
}

/* Sets the total of each group: how many rows it has, above the sum of their cells' distances from
 * least. Inlined with and without cells. */
static inline void total_few_groups(const pfw_grouped_rows *rows, size_t group_count,
                                    const pfw_cell *cells, int64_t least, uint64_t *totals)
{
    const uint32_t *groups = rows->groups;
    uint64_t step = (UINT64_C(1) << COUNT_SHIFT) - (uint64_t)least;
    uint64_t lanes[PFW_LANES][FEW_GROUPS];
    size_t row = 0;

    for (size_t lane = 0; lane < PFW_LANES; lane++)
        memset(lanes[lane], 0, group_count * sizeof **lanes);
    for (size_t count = rows->count; row + PFW_LANES <= count; row += PFW_LANES) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < PFW_LANES; lane++)
            lanes[lane][groups[row + lane]] += step + (cells ? (uint64_t)cells[row + lane] : 0);
    }
    for (; row < rows->count; row++)
        lanes[0][groups[row]] += step + (cells ? (uint64_t)cells[row] : 0);
    for (size_t group = 0; group < group_count; group++)
        totals[group] = lanes[0][group] + lanes[1][group] + lanes[2][group] + lanes[3][group];
}

static pfw_status add_counts(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                             const pfw_vector *vector, pfw_error *error)
{
    int64_t *counts = pfw_state_words(table, state)[0];
    const uint64_t *weights = rows->weights;
    uint64_t totals[FEW_GROUPS];

    (void)vector;
    (void)error;
    if (rows->run_count && !weights) {
        for (size_t run = 0; run < rows->run_count; run++)
            counts[rows->run_groups[run]] +=
                (int64_t)(rows->run_ends[run] - pfw_first_row_of_run(rows, run));
    } else if (has_few_groups(table, rows)) {
        total_few_groups(rows, table->groups.count, NULL, 0, totals);
        for (size_t group = 0; group < table->groups.count; group++)
            counts[group] += (int64_t)(totals[group] >> COUNT_SHIFT);
    } else {
        const uint32_t *groups = pfw_groups_by_row(rows);

        PFW_FOR_DISTANT_ROWS(row, rows->count,
                             counts[groups[row]] += weights ? (int64_t)weights[row] : 1);
    }
    return PFW_OK;
}

PFW_VECTORISED static pfw_wide sum_of_cells(const pfw_cell *cells, size_t count, pfw_bounds bounds)
{
    int64_t unused;
    int64_t narrow = 0;
    pfw_wide wide = 0;

    if (__builtin_mul_overflow(bounds.least, count, &unused) ||
        __builtin_mul_overflow(bounds.most, count, &unused)) {
        for (size_t at = 0; at < count; at++)
            wide += cells[at];
        return wide;
    }
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++)
        narrow += cells[at];
    return narrow;
}

static inline bool sums_fit_lanes(const pfw_group_table *table, const pfw_grouped_rows *rows,
                                  const pfw_vector *vector)
{
    uint64_t span = (uint64_t)vector->numbers.most - (uint64_t)vector->numbers.least;

    return vector->kinds == PFW_CELLS_NUMBERS && has_few_groups(table, rows) &&
           !((pfw_unsigned_wide)span * rows->count >> COUNT_SHIFT);
}

/* This and the next two are for SUM and ANY_SUM. False if memory is short. */
static inline bool add_total(pfw_group_table *table, const pfw_state *state, uint32_t group,
                             pfw_wide sum, int scale, uint64_t count)
{
    int64_t *const *words = pfw_state_words(table, state);

    if (state->type == &PFW_STATE_ANY_SUM)
        return !count || pfw_any_sum_add_units(table, words, group, sum, scale, count);
    pfw_add_to_sum(words, group, sum, count);
    return true;
}

static pfw_status add_sums_of_runs(pfw_group_table *table, const pfw_state *state,
                                   const pfw_grouped_rows *rows, const pfw_vector *vector,
                                   pfw_error *error)
{
    for (size_t run = 0; run < rows->run_count; run++) {
        size_t first = pfw_first_row_of_run(rows, run);
        size_t length = rows->run_ends[run] - first;
        pfw_wide sum = sum_of_cells(vector->cells + first, length, vector->numbers);

        if (!add_total(table, state, rows->run_groups[run], sum, vector->scale, length))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status add_sums_of_few(pfw_group_table *table, const pfw_state *state,
                                  pfw_grouped_rows *rows, const pfw_vector *vector,
                                  pfw_error *error)
{
    int64_t *row_counts = pfw_take_pending_count(rows);
    uint64_t totals[FEW_GROUPS];

    total_few_groups(rows, table->groups.count, vector->cells, vector->numbers.least, totals);
    for (uint32_t group = 0; group < table->groups.count; group++) {
        uint64_t count = totals[group] >> COUNT_SHIFT;
        pfw_wide sum = (pfw_wide)vector->numbers.least * (int64_t)count +
                       (totals[group] & ((UINT64_C(1) << COUNT_SHIFT) - 1));

        if (row_counts)
            row_counts[group] += (int64_t)count;
        if (!add_total(table, state, group, sum, vector->scale, count))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

typedef struct {
    int64_t *lows;
    int64_t *highs;
    int64_t *counts;
    int64_t *row_counts; /* may be NULL */
} sum_columns;

static inline void add_row_to_sum(sum_columns sums, uint32_t group, pfw_cell cell, bool needs_count)
{
    int64_t low;

    if (sums.row_counts)
        sums.row_counts[group]++;
    if (cell == PFW_MISSING)
        return;
    /* A sum that is not 0 has been counted, and one word fewer takes room in the cache. */
    if (needs_count || __builtin_expect(!sums.lows[group], false))
        sums.counts[group]++;
    if (__builtin_expect(__builtin_add_overflow(sums.lows[group], cell, &low), false))
        sums.highs[group] += cell < 0 ? -1 : 1;
    sums.lows[group] = low;
}

/* Inlined for each use of the last two. */
__attribute__((always_inline)) static inline void
add_sums_by_row(int64_t *const *words, const pfw_grouped_rows *rows, const pfw_cell *cells,
                int64_t *row_counts, bool needs_count)
{
    const uint32_t *groups = rows->groups;
    sum_columns sums = {words[PFW_SUM_LOW], words[PFW_SUM_HIGH], words[PFW_SUM_COUNT], row_counts};

    PFW_FOR_DISTANT_ROWS(row, rows->count,
                         add_row_to_sum(sums, groups[row], cells[row], needs_count));
}

static void add_integer_sums(int64_t *const *words, pfw_grouped_rows *rows,
                             const pfw_vector *vector, bool needs_count)
{
    const pfw_cell *cells = vector->cells;
    const uint32_t *groups = pfw_groups_by_row(rows);
    int64_t *row_counts = pfw_take_pending_count(rows);

    if (row_counts && !needs_count)
        add_sums_by_row(words, rows, cells, row_counts, false);
    else if (!rows->weights)
        add_sums_by_row(words, rows, cells, row_counts, true);
    for (size_t row = 0; rows->weights && row < rows->count; row++) {
        if (cells[row] != PFW_MISSING)
            pfw_add_to_sum(words, groups[row], (pfw_wide)cells[row] * rows->weights[row],
                           rows->weights[row]);
    }
}

static pfw_status add_sums(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                           const pfw_vector *vector, pfw_error *error)
{
    if (has_plain_runs(rows, vector))
        return add_sums_of_runs(table, state, rows, vector, error);
    if (sums_fit_lanes(table, rows, vector))
        return add_sums_of_few(table, state, rows, vector, error);
    if (state->type == &PFW_STATE_ANY_SUM)
        return pfw_any_sums_add(table, state, rows, vector, error);
    add_integer_sums(pfw_state_words(table, state), rows, vector, state->needs_count);
    return PFW_OK;
}

static pfw_status add_squares(pfw_group_table *table, const pfw_state *state,
                              pfw_grouped_rows *rows, const pfw_vector *vector, pfw_error *error)
{
    int64_t *const *words = pfw_state_words(table, state);
    const pfw_cell *cells = vector->cells;

    (void)error;
    if (has_plain_runs(rows, vector)) {
        for (size_t run = 0, row = 0; run < rows->run_count; run++) {
            pfw_squares squares = {0};

            for (size_t end = rows->run_ends[run]; row < end; row++)
                pfw_squares_add(&squares, cells[row]);
            pfw_add_to_squares(words, rows->run_groups[run], squares);
        }
        return PFW_OK;
    }

    const uint32_t *groups = pfw_groups_by_row(rows);
    for (size_t row = 0; row < rows->count; row++) {
        pfw_squares squares = {0};

        if (cells[row] == PFW_MISSING)
            continue;
        if (rows->weights)
            pfw_squares_add_many(&squares, cells[row], rows->weights[row]);
        else
            pfw_squares_add(&squares, cells[row]);
        pfw_add_to_squares(words, groups[row], squares);
    }
    return PFW_OK;
}

static pfw_status merge_counts(pfw_group_table *table, const pfw_state *state,
                               const uint32_t *groups, pfw_partial_states from, pfw_error *error)
{
    int64_t *counts = pfw_state_words(table, state)[0];

    (void)error;
    for (size_t at = 0; at < from.count; at++)
        counts[groups[at]] += from.words[0][at];
    return PFW_OK;
}

static pfw_status merge_sums(pfw_group_table *table, const pfw_state *state, const uint32_t *groups,
                             pfw_partial_states from, pfw_error *error)
{
    int64_t *const *words = pfw_state_words(table, state);

    (void)error;
    for (size_t at = 0; at < from.count; at++)
        pfw_add_to_sum(words, groups[at], pfw_sum_at(from.words, at),
                       (uint64_t)from.words[PFW_SUM_COUNT][at]);
    return PFW_OK;
}

static pfw_status merge_squares(pfw_group_table *table, const pfw_state *state,
                                const uint32_t *groups, pfw_partial_states from, pfw_error *error)
{
    size_t first_word = state->type->has_rest ? PFW_SUM_REAL_SQUARES : 0;
    int64_t *const *words = pfw_state_words(table, state) + first_word;

    for (size_t at = 0; at < from.count; at++)
        pfw_add_to_squares(words, groups[at], pfw_squares_at(from.words + first_word, at));
    return state->type->has_rest ? pfw_any_sums_merge(table, state, groups, from, error) : PFW_OK;
}

const pfw_state_type PFW_STATE_COUNT = {.word_count = 1, .add = add_counts, .merge = merge_counts};

const pfw_state_type PFW_STATE_SUM = {.word_count = PFW_SUM_COUNT + 1,
                                      .statistic = PFW_HAS_SUM,
                                      .of_any = &PFW_STATE_ANY_SUM,
                                      .add = add_sums,
                                      .merge = merge_sums};

const pfw_state_type PFW_STATE_ANY_SUM = {
    .word_count = PFW_SUM_REST + 1, .has_rest = true, .add = add_sums, .merge = pfw_any_sums_merge};

const pfw_state_type PFW_STATE_SQUARES = {.word_count = PFW_SQUARES_WORDS,
                                          .statistic = PFW_HAS_SQUARES,
                                          .of_any = &PFW_STATE_ANY_SQUARES,
                                          .add = add_squares,
                                          .merge = merge_squares};

const pfw_state_type PFW_STATE_ANY_SQUARES = {.word_count =
                                                  PFW_SUM_REAL_SQUARES + PFW_SQUARES_WORDS,
                                              .has_rest = true,
                                              .add = pfw_any_sums_add,
                                              .merge = merge_squares};
