#include "exec/aggregate/states.h"

#include "exec/aggregate/any_states.h"
#include "expr/filter.h"

enum {
    /* An update of a word waits some seven cycles for the one before, and neighbouring rows often
     * have one group. So this many rows are taken side by side: with words of their own if groups
     * are few, and otherwise from distant parts of the batch. */
    LANES = 4,
    FEW_GROUPS = 64,
    COUNT_SHIFT = 48, /* a lane's word has a count above a sum */
    /* With no more groups than this, a row seldom beats its group's extreme. */
    SETTLED_GROUPS = 1 << 10,
};

/* Runs the statement for each row below count, in no order. */
#define FOR_DISTANT_ROWS(row, count, statement)                                                    \
    do {                                                                                           \
        size_t part_ = (count) / LANES;                                                            \
        for (size_t first_ = 0; first_ < part_; first_++) {                                        \
            _Pragma("GCC unroll 4") for (size_t lane_ = 0; lane_ < LANES; lane_++)                 \
            {                                                                                      \
                size_t row = first_ + lane_ * part_;                                               \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        for (size_t row = LANES * part_, end_ = (count); row < end_; row++)                        \
            statement;                                                                             \
    } while (false)

const uint32_t *pfw_groups_by_row(pfw_grouped_rows *rows)
{
    for (size_t run = 0, row = 0; !rows->has_groups && run < rows->run_count; run++) {
        uint32_t group = rows->run_groups[run];

        for (size_t end = rows->run_ends[run]; row < end; row++)
            rows->groups[row] = group;
    }
    rows->has_groups = true;
    return rows->groups;
}

static inline size_t run_start(const pfw_grouped_rows *rows, size_t run)
{
    return run ? rows->run_ends[run - 1] : 0;
}

/* Whether the rows can be added a run at a time, with no test of each cell. */
static inline bool has_plain_runs(const pfw_grouped_rows *rows, const pfw_vector *vector)
{
    return rows->run_count && !rows->weights && vector->kinds == PFW_CELLS_NUMBERS;
}

static inline bool has_few_groups(const pfw_group_table *table, const pfw_grouped_rows *rows)
{
    return !rows->run_count && !rows->weights && table->groups.count <= FEW_GROUPS &&
           rows->count >= LANES * table->groups.count && !(rows->count >> (64 - COUNT_SHIFT));
}

/* Sets the total of each group: how many rows it has, above the sum of their cells' distances from
 * least. Inlined with and without cells. */
static inline void total_few_groups(const pfw_grouped_rows *rows, size_t group_count,
                                    const pfw_cell *cells, int64_t least, uint64_t *totals)
{
    const uint32_t *groups = rows->groups;
    uint64_t step = (UINT64_C(1) << COUNT_SHIFT) - (uint64_t)least;
    uint64_t lanes[LANES][FEW_GROUPS];
    size_t row = 0;

    for (size_t lane = 0; lane < LANES; lane++)
        memset(lanes[lane], 0, group_count * sizeof **lanes);
    for (size_t count = rows->count; row + LANES <= count; row += LANES) {
#pragma GCC unroll 4
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane][groups[row + lane]] += step + (cells ? (uint64_t)cells[row + lane] : 0);
    }
    for (; row < rows->count; row++)
        lanes[0][groups[row]] += step + (cells ? (uint64_t)cells[row] : 0);
    for (size_t group = 0; group < group_count; group++)
        totals[group] = lanes[0][group] + lanes[1][group] + lanes[2][group] + lanes[3][group];
}

void pfw_add_counts(const pfw_group_table *table, int64_t *counts, pfw_grouped_rows *rows)
{
    const uint64_t *weights = rows->weights;
    uint64_t totals[FEW_GROUPS];

    if (rows->run_count && !weights) {
        for (size_t run = 0; run < rows->run_count; run++)
            counts[rows->run_groups[run]] += (int64_t)(rows->run_ends[run] - run_start(rows, run));
    } else if (has_few_groups(table, rows)) {
        total_few_groups(rows, table->groups.count, NULL, 0, totals);
        for (size_t group = 0; group < table->groups.count; group++)
            counts[group] += (int64_t)(totals[group] >> COUNT_SHIFT);
    } else {
        const uint32_t *groups = pfw_groups_by_row(rows);

        FOR_DISTANT_ROWS(row, rows->count,
                         counts[groups[row]] += weights ? (int64_t)weights[row] : 1);
    }
}

/* Sums wrap past 128 bits, which takes more than 2^64 values. */
static inline void add_wide(int64_t *const *words, uint32_t group, pfw_wide addend, uint64_t count)
{
    pfw_unsigned_wide sum = (pfw_unsigned_wide)pfw_sum_at((const int64_t *const *)words, group);

    pfw_set_sum(words, group, (pfw_wide)(sum + (pfw_unsigned_wide)addend));
    words[PFW_SUM_COUNT][group] += (int64_t)count;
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

static inline int64_t *take_pending_count(pfw_grouped_rows *rows)
{
    int64_t *counts = rows->weights ? NULL : rows->pending_count;

    rows->pending_count = counts ? NULL : rows->pending_count;
    return counts;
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

    if (state->kind == PFW_STATE_ANY_SUM)
        return !count || pfw_any_sum_add_units(table, words, group, sum, scale, count);
    add_wide(words, group, sum, count);
    return true;
}

static pfw_status add_sums_of_runs(pfw_group_table *table, const pfw_state *state,
                                   const pfw_grouped_rows *rows, const pfw_vector *vector,
                                   pfw_error *error)
{
    for (size_t run = 0; run < rows->run_count; run++) {
        size_t first = run_start(rows, run);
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
    int64_t *row_counts = take_pending_count(rows);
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

static inline void add_to_sum(sum_columns sums, uint32_t group, pfw_cell cell, bool needs_count)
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

    FOR_DISTANT_ROWS(row, rows->count, add_to_sum(sums, groups[row], cells[row], needs_count));
}

static void add_sums(int64_t *const *words, pfw_grouped_rows *rows, const pfw_vector *vector,
                     bool needs_count)
{
    const pfw_cell *cells = vector->cells;
    const uint32_t *groups = pfw_groups_by_row(rows);
    int64_t *row_counts = take_pending_count(rows);

    if (row_counts && !needs_count)
        add_sums_by_row(words, rows, cells, row_counts, false);
    else if (!rows->weights)
        add_sums_by_row(words, rows, cells, row_counts, true);
    for (size_t row = 0; rows->weights && row < rows->count; row++) {
        if (cells[row] != PFW_MISSING)
            add_wide(words, groups[row], (pfw_wide)cells[row] * rows->weights[row],
                     rows->weights[row]);
    }
}

pfw_squares pfw_squares_at(const int64_t *const *words, size_t group)
{
    return (pfw_squares){(pfw_unsigned_wide)words[1][group] << 64 | (uint64_t)words[0][group],
                         (pfw_unsigned_wide)words[3][group] << 64 | (uint64_t)words[2][group]};
}

static inline void merge_squares(int64_t *const *words, uint32_t group, pfw_squares squares)
{
    pfw_squares_merge(&squares, pfw_squares_at((const int64_t *const *)words, group));
    words[0][group] = (int64_t)squares.low;
    words[1][group] = (int64_t)(squares.low >> 64);
    words[2][group] = (int64_t)squares.high;
    words[3][group] = (int64_t)(squares.high >> 64);
}

static void add_squares(int64_t *const *words, pfw_grouped_rows *rows, const pfw_vector *vector)
{
    const pfw_cell *cells = vector->cells;

    if (has_plain_runs(rows, vector)) {
        for (size_t run = 0, row = 0; run < rows->run_count; run++) {
            pfw_squares squares = {0};

            for (size_t end = rows->run_ends[run]; row < end; row++)
                pfw_squares_add(&squares, cells[row]);
            merge_squares(words, rows->run_groups[run], squares);
        }
        return;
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
        merge_squares(words, groups[row], squares);
    }
}

/* A missing cell is the least of all, and negation leaves it so: it loses without a branch. */
static inline int64_t merit(pfw_cell cell, bool is_max)
{
    return is_max ? cell : (int64_t)(0 - (uint64_t)cell);
}

static inline pfw_cell better(pfw_cell a, pfw_cell b, bool is_max)
{
    return merit(PFW_MAX(merit(a, is_max), merit(b, is_max)), is_max);
}

static inline void offer_cell(pfw_cell *best, uint32_t group, pfw_cell cell, int64_t *row_counts,
                              bool is_max)
{
    best[group] = better(best[group], cell, is_max);
    if (row_counts)
        row_counts[group]++;
}

/* row_counts may be NULL. */
static void offer_cells(pfw_cell *best, const uint32_t *groups, const pfw_cell *cells, size_t count,
                        int64_t *row_counts, bool is_max)
{
    if (is_max)
        FOR_DISTANT_ROWS(row, count, offer_cell(best, groups[row], cells[row], row_counts, true));
    else
        FOR_DISTANT_ROWS(row, count, offer_cell(best, groups[row], cells[row], row_counts, false));
}

/* Stores only what is better, so that no row waits for another. Inlined for each is_max. */
static inline void offer_to_settled(pfw_cell *best, const pfw_grouped_rows *rows,
                                    const pfw_cell *cells, bool is_max)
{
    const uint32_t *groups = rows->groups;

#pragma GCC unroll 4
    for (size_t row = 0, count = rows->count; row < count; row++) {
        if (__builtin_expect(merit(cells[row], is_max) > merit(best[groups[row]], is_max), false))
            best[groups[row]] = cells[row];
    }
}

PFW_VECTORISED static pfw_cell extreme_of_cells(const pfw_cell *cells, size_t count, bool is_max)
{
    int64_t best = PFW_MISSING;

    for (size_t at = 0; is_max && at < count; at++)
        best = PFW_MAX(best, merit(cells[at], true));
    for (size_t at = 0; !is_max && at < count; at++)
        best = PFW_MAX(best, merit(cells[at], false));
    return merit(best, is_max);
}

static void add_extremes_by_row(const pfw_group_table *table, pfw_cell *best,
                                pfw_grouped_rows *rows, const pfw_cell *cells, bool is_max)
{
    if (table->groups.count > SETTLED_GROUPS)
        offer_cells(best, rows->groups, cells, rows->count, take_pending_count(rows), is_max);
    else if (is_max)
        offer_to_settled(best, rows, cells, true);
    else
        offer_to_settled(best, rows, cells, false);
}

static void add_extremes_by_run(pfw_cell *best, const pfw_grouped_rows *rows,
                                const pfw_vector *vector, bool is_max)
{
    pfw_cell bound = is_max ? vector->numbers.most : PFW_MAX(vector->numbers.least, PFW_FIRST_TEXT);

    for (size_t run = 0; run < rows->run_count; run++) {
        pfw_cell *held = &best[rows->run_groups[run]];
        const pfw_cell *cells = vector->cells + run_start(rows, run);
        size_t length = rows->run_ends[run] - run_start(rows, run);

        if (better(*held, bound, is_max) != *held)
            *held = better(*held, extreme_of_cells(cells, length, is_max), is_max);
    }
}

/* The vector has no texts, so its cells are in the order of their values. */
static pfw_status add_any_extremes_by_run(pfw_group_table *table, const pfw_state *state,
                                          const pfw_grouped_rows *rows, pfw_vector vector,
                                          pfw_error *error)
{
    const pfw_cell *cells = vector.cells;

    for (size_t run = 0; run < rows->run_count; run++) {
        size_t first = run_start(rows, run);
        pfw_cell best = extreme_of_cells(cells + first, rows->run_ends[run] - first,
                                         state->kind == PFW_STATE_ANY_MAX);

        vector.cells = &best;
        PFW_TRY(pfw_any_extremes_add(table, state, &rows->run_groups[run], &vector, 1, error));
    }
    return PFW_OK;
}

static pfw_status add_to_log(pfw_group_table *table, const pfw_state *state,
                             const pfw_grouped_rows *rows, const pfw_vector *vector,
                             pfw_error *error)
{
    pfw_value_log *log = pfw_state_log(table, state);
    pfw_values values = {vector->cells, rows->weights, rows->count, vector->scale, rows->groups, 0};

    if (!rows->run_count)
        pfw_value_log_add(log, table->groups.count, &values);
    for (size_t run = 0; run < rows->run_count; run++) {
        size_t first = run_start(rows, run);

        values = (pfw_values){.cells = vector->cells + first,
                              .weights = rows->weights ? rows->weights + first : NULL,
                              .count = rows->run_ends[run] - first,
                              .scale = vector->scale,
                              .group = rows->run_groups[run]};
        pfw_value_log_add(log, table->groups.count, &values);
    }
    return log->failed ? pfw_fail_memory(error) : PFW_OK;
}

pfw_status pfw_state_add(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                         const pfw_vector *vector, pfw_error *error)
{
    int64_t *const *words = pfw_state_words(table, state);
    bool is_sum = state->kind == PFW_STATE_SUM || state->kind == PFW_STATE_ANY_SUM;

    if (is_sum && has_plain_runs(rows, vector))
        return add_sums_of_runs(table, state, rows, vector, error);
    if (is_sum && sums_fit_lanes(table, rows, vector))
        return add_sums_of_few(table, state, rows, vector, error);

    switch (state->kind) {
    case PFW_STATE_COUNT:
        pfw_add_counts(table, words[0], rows);
        return PFW_OK;
    case PFW_STATE_SUM:
        add_sums(words, rows, vector, state->needs_count);
        return PFW_OK;
    case PFW_STATE_SQUARES:
        add_squares(words, rows, vector);
        return PFW_OK;
    case PFW_STATE_MIN:
    case PFW_STATE_MAX:
        if (rows->run_count)
            add_extremes_by_run(words[0], rows, vector, state->kind == PFW_STATE_MAX);
        else
            add_extremes_by_row(table, words[0], rows, vector->cells, state->kind == PFW_STATE_MAX);
        return PFW_OK;
    case PFW_STATE_ANY_SUM:
    case PFW_STATE_ANY_SQUARES:
        return pfw_any_sums_add(table, state, pfw_groups_by_row(rows), rows->weights, vector,
                                rows->count, error);
    case PFW_STATE_ANY_MIN:
    case PFW_STATE_ANY_MAX:
        if (rows->run_count && !(vector->kinds & PFW_CELLS_TEXTS))
            return add_any_extremes_by_run(table, state, rows, *vector, error);
        return pfw_any_extremes_add(table, state, pfw_groups_by_row(rows), vector, rows->count,
                                    error);
    default:
        return add_to_log(table, state, rows, vector, error);
    }
}

static unsigned field_bit(const pfw_group_layout *layout, size_t column)
{
    const pfw_field *field = column == PFW_NO_COLUMN ? NULL : layout->input.items[column].field;

    return field ? PFW_FIELD_BIT(field->id) : 0;
}

/* The total that can stand in for a state's values, or PFW_TOTALLED_COUNT. */
static pfw_totalled total_of(const pfw_group_layout *layout, const pfw_state *state)
{
    unsigned field = field_bit(layout, state->column);

    if (field == PFW_FIELD_BIT(PFW_FIELD_DUR) && state->kind == PFW_STATE_MAX)
        return PFW_TOTALLED_DUR_MOST;
    if (field == PFW_FIELD_BIT(PFW_FIELD_DUR) && state->kind == PFW_STATE_SUM)
        return PFW_TOTALLED_DUR_SUM;
    if (field == PFW_FIELD_BIT(PFW_FIELD_SIZE) && state->kind == PFW_STATE_SUM)
        return PFW_TOTALLED_SIZE_SUM;
    return PFW_TOTALLED_COUNT;
}

unsigned pfw_totalled_fields(const pfw_group_layout *layout)
{
    unsigned totalled = 0;
    unsigned others = 0;

    for (size_t key = 0; key < layout->key_count; key++)
        others |= field_bit(layout, layout->grouping->keys[key].column);
    for (size_t at = 0; at < layout->state_count; at++) {
        const pfw_state *state = &layout->states[at];

        if (total_of(layout, state) < PFW_TOTALLED_COUNT)
            totalled |= field_bit(layout, state->column);
        else
            others |= field_bit(layout, state->column) | field_bit(layout, state->second_column);
    }
    return layout->first_measure ? 0 : totalled & ~others;
}

bool pfw_state_add_totals(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                          const pfw_batch *batch)
{
    pfw_totalled total = batch->weights ? total_of(table->layout, state) : PFW_TOTALLED_COUNT;
    const int64_t *totals = total < PFW_TOTALLED_COUNT ? batch->totals[total] : NULL;
    int64_t *const *words = pfw_state_words(table, state);

    if (!totals)
        return false;

    const uint32_t *groups = pfw_groups_by_row(rows);
    if (total == PFW_TOTALLED_DUR_MOST)
        offer_cells(words[0], groups, totals, rows->count, NULL, true);
    for (size_t row = 0; total != PFW_TOTALLED_DUR_MOST && row < rows->count; row++)
        add_wide(words, groups[row], totals[row], rows->weights[row]);
    return true;
}

void pfw_state_add_sum(pfw_group_table *table, const pfw_state *state, uint32_t group, pfw_wide sum,
                       uint64_t count)
{
    add_wide(pfw_state_words(table, state), group, sum, count);
}

void pfw_state_add_squares(pfw_group_table *table, const pfw_state *state, uint32_t group,
                           pfw_squares squares)
{
    merge_squares(pfw_state_words(table, state), group, squares);
}

static pfw_status merge_state(pfw_group_table *table, const pfw_state *state,
                              const pfw_partial_groups *partial, const uint32_t *groups,
                              pfw_error *error)
{
    int64_t *const *into = pfw_state_words(table, state);
    const int64_t *const *from = partial->words + state->first_word;
    size_t count = partial->count;

    switch (state->kind) {
    case PFW_STATE_COUNT:
        for (size_t at = 0; at < count; at++)
            into[0][groups[at]] += from[0][at];
        return PFW_OK;
    case PFW_STATE_SUM:
        for (size_t at = 0; at < count; at++)
            add_wide(into, groups[at], pfw_sum_at(from, at), (uint64_t)from[PFW_SUM_COUNT][at]);
        return PFW_OK;
    case PFW_STATE_SQUARES:
        for (size_t at = 0; at < count; at++)
            merge_squares(into, groups[at], pfw_squares_at(from, at));
        return PFW_OK;
    case PFW_STATE_MIN:
    case PFW_STATE_MAX:
        offer_cells(into[0], groups, from[0], count, NULL, state->kind == PFW_STATE_MAX);
        return PFW_OK;
    case PFW_STATE_ANY_SUM:
    case PFW_STATE_ANY_SQUARES:
        return pfw_any_sums_merge(table, state, groups, from, partial->rests, count, error);
    case PFW_STATE_ANY_MIN:
    case PFW_STATE_ANY_MAX:
        return pfw_any_extremes_merge(table, state, groups, from, count, error);
    default:
        return PFW_OK;
    }
}

pfw_status pfw_states_merge(pfw_group_table *table, const pfw_partial_groups *partial,
                            const uint32_t *groups, pfw_error *error)
{
    for (size_t at = 0; at < table->layout->state_count; at++)
        PFW_TRY(merge_state(table, &table->layout->states[at], partial, groups, error));
    return PFW_OK;
}
