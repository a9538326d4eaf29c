#include "exec/aggregate/states.h"

#include "exec/aggregate/any_states.h"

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

void pfw_add_counts(int64_t *counts, pfw_grouped_rows *rows)
{
    const uint64_t *weights = rows->weights;

    if (rows->run_count && !weights) {
        for (size_t run = 0; run < rows->run_count; run++)
            counts[rows->run_groups[run]] += (int64_t)(rows->run_ends[run] - run_start(rows, run));
        return;
    }

    const uint32_t *groups = pfw_groups_by_row(rows);
#pragma GCC unroll 4
    for (size_t row = 0, count = rows->count; row < count; row++)
        counts[groups[row]] += weights ? (int64_t)weights[row] : 1;
}

/* Sums wrap past 128 bits, which takes more than 2^64 values. */
static inline void add_wide(int64_t *const *words, uint32_t group, pfw_wide addend, uint64_t count)
{
    pfw_unsigned_wide sum = (pfw_unsigned_wide)pfw_sum_at((const int64_t *const *)words, group);

    pfw_set_sum(words, group, (pfw_wide)(sum + (pfw_unsigned_wide)addend));
    words[PFW_SUM_COUNT][group] += (int64_t)count;
}

static pfw_wide sum_of_cells(const pfw_cell *cells, size_t count, pfw_bounds bounds)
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

/* Inlined for each use of the last two. */
__attribute__((always_inline)) static inline void
add_sums_by_row(int64_t *const *words, const pfw_grouped_rows *rows, const pfw_cell *cells,
                int64_t *row_counts, bool needs_count)
{
    const uint32_t *groups = rows->groups;
    int64_t *lows = words[PFW_SUM_LOW];
    int64_t *counts = words[PFW_SUM_COUNT];

#pragma GCC unroll 2
    for (size_t row = 0, count = rows->count; row < count; row++) {
        uint32_t group = groups[row];
        pfw_cell cell = cells[row];
        int64_t low;

        if (row_counts)
            row_counts[group]++;
        if (cell == PFW_MISSING)
            continue;
        if (__builtin_add_overflow(lows[group], cell, &low))
            words[PFW_SUM_HIGH][group] += cell < 0 ? -1 : 1;
        lows[group] = low;
        counts[group] = needs_count ? counts[group] + 1 : 1;
    }
}

static void add_sums(int64_t *const *words, pfw_grouped_rows *rows, const pfw_vector *vector,
                     bool needs_count)
{
    const pfw_cell *cells = vector->cells;

    if (has_plain_runs(rows, vector)) {
        for (size_t run = 0; run < rows->run_count; run++) {
            size_t first = run_start(rows, run);
            size_t length = rows->run_ends[run] - first;

            add_wide(words, rows->run_groups[run],
                     sum_of_cells(cells + first, length, vector->numbers), length);
        }
        return;
    }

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

static inline void offer_by_row(pfw_cell *best, const uint32_t *groups, const pfw_cell *cells,
                                size_t count, int64_t *row_counts, bool is_max)
{
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        uint32_t group = groups[row];

        best[group] = better(best[group], cells[row], is_max);
        if (row_counts)
            row_counts[group]++;
    }
}

/* row_counts may be NULL. */
static void offer_cells(pfw_cell *best, const uint32_t *groups, const pfw_cell *cells, size_t count,
                        int64_t *row_counts, bool is_max)
{
    if (is_max)
        offer_by_row(best, groups, cells, count, row_counts, true);
    else
        offer_by_row(best, groups, cells, count, row_counts, false);
}

/* Four at a time, since each comparison would wait for the one before. */
static inline pfw_cell extreme_of_cells(const pfw_cell *cells, size_t count, bool is_max)
{
    pfw_cell best[] = {cells[0], cells[0], cells[0], cells[0]};
    size_t at = 0;

    for (; at + PFW_COUNT_OF(best) <= count; at += PFW_COUNT_OF(best)) {
        for (size_t lane = 0; lane < PFW_COUNT_OF(best); lane++)
            best[lane] = better(best[lane], cells[at + lane], is_max);
    }
    for (; at < count; at++)
        best[0] = better(best[0], cells[at], is_max);
    return better(better(best[0], best[1], is_max), better(best[2], best[3], is_max), is_max);
}

static void add_extremes(pfw_cell *best, pfw_grouped_rows *rows, const pfw_vector *vector,
                         bool is_max)
{
    if (!rows->run_count) {
        offer_cells(best, rows->groups, vector->cells, rows->count, take_pending_count(rows),
                    is_max);
        return;
    }

    pfw_cell bound = is_max ? vector->numbers.most : PFW_MAX(vector->numbers.least, PFW_FIRST_TEXT);
    for (size_t run = 0; run < rows->run_count; run++) {
        pfw_cell *held = &best[rows->run_groups[run]];
        const pfw_cell *cells = vector->cells + run_start(rows, run);
        size_t length = rows->run_ends[run] - run_start(rows, run);

        if (better(*held, bound, is_max) != *held)
            *held = is_max ? better(*held, extreme_of_cells(cells, length, true), true)
                           : better(*held, extreme_of_cells(cells, length, false), false);
    }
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

    switch (state->kind) {
    case PFW_STATE_COUNT:
        pfw_add_counts(words[0], rows);
        return PFW_OK;
    case PFW_STATE_SUM:
        add_sums(words, rows, vector, state->needs_count);
        return PFW_OK;
    case PFW_STATE_SQUARES:
        add_squares(words, rows, vector);
        return PFW_OK;
    case PFW_STATE_MIN:
    case PFW_STATE_MAX:
        add_extremes(words[0], rows, vector, state->kind == PFW_STATE_MAX);
        return PFW_OK;
    case PFW_STATE_ANY_SUM:
    case PFW_STATE_ANY_SQUARES:
        return pfw_any_sums_add(table, state, pfw_groups_by_row(rows), rows->weights, vector,
                                rows->count, error);
    case PFW_STATE_ANY_MIN:
    case PFW_STATE_ANY_MAX:
        return pfw_any_extremes_add(table, state, pfw_groups_by_row(rows), vector, rows->count,
                                    error);
    default:
        return add_to_log(table, state, rows, vector, error);
    }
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
