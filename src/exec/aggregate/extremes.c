/* The states that keep the least or the most value. Those of a column that may hold decimals or
 * texts keep its scale too, so while that stays the same their numbers compare as integers. */
#include "exec/aggregate/states.h"
#include "exec/field_statistics.h"

enum {
    /* With no more groups than this, a row seldom beats its group's extreme. */
    SETTLED_GROUPS = 1 << 10
};

/* Integers */

/* Greater for the better cell. A missing cell is the least of all, and negation leaves it so: it
 * loses without a branch. */
static inline int64_t preference(pfw_cell cell, bool is_max)
{
    return is_max ? cell : (int64_t)(0 - (uint64_t)cell);
}

static inline pfw_cell better(pfw_cell a, pfw_cell b, bool is_max)
{
    return preference(PFW_MAX(preference(a, is_max), preference(b, is_max)), is_max);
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
        PFW_FOR_DISTANT_ROWS(row, count,
                             offer_cell(best, groups[row], cells[row], row_counts, true));
    else
        PFW_FOR_DISTANT_ROWS(row, count,
                             offer_cell(best, groups[row], cells[row], row_counts, false));
}

/* Stores only what is better, so that no row waits for another. Inlined for each is_max. */
static inline void offer_to_settled(pfw_cell *best, const pfw_grouped_rows *rows,
                                    const pfw_cell *cells, bool is_max)
{
    const uint32_t *groups = rows->groups;

#pragma GCC unroll 4
    for (size_t row = 0, count = rows->count; row < count; row++) {
        if (__builtin_expect(preference(cells[row], is_max) > preference(best[groups[row]], is_max),
                             false))
            best[groups[row]] = cells[row];
    }
}

PFW_VECTORISED static pfw_cell extreme_of_cells(const pfw_cell *cells, size_t count, bool is_max)
{
    int64_t best = PFW_MISSING;

    for (size_t at = 0; is_max && at < count; at++)
        best = PFW_MAX(best, preference(cells[at], true));
    for (size_t at = 0; !is_max && at < count; at++)
        best = PFW_MAX(best, preference(cells[at], false));
    return preference(best, is_max);
}

static void add_extremes_by_row(const pfw_group_table *table, pfw_cell *best,
                                pfw_grouped_rows *rows, const pfw_cell *cells, bool is_max)
{
    if (table->groups.count > SETTLED_GROUPS)
        offer_cells(best, rows->groups, cells, rows->count, pfw_take_pending_count(rows), is_max);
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
        const pfw_cell *cells = vector->cells + pfw_first_row_of_run(rows, run);
        size_t length = rows->run_ends[run] - pfw_first_row_of_run(rows, run);

        if (better(*held, bound, is_max) != *held)
            *held = better(*held, extreme_of_cells(cells, length, is_max), is_max);
    }
}

static pfw_status add_extremes(pfw_group_table *table, const pfw_state *state,
                               pfw_grouped_rows *rows, const pfw_vector *vector, pfw_error *error)
{
    pfw_cell *best = pfw_state_words(table, state)[PFW_EXTREME_CELL];

    (void)error;
    if (rows->run_count)
        add_extremes_by_run(best, rows, vector, state->type == &PFW_STATE_MAX);
    else
        add_extremes_by_row(table, best, rows, vector->cells, state->type == &PFW_STATE_MAX);
    return PFW_OK;
}

static pfw_status merge_extremes(pfw_group_table *table, const pfw_state *state,
                                 const uint32_t *groups, pfw_partial_states from, pfw_error *error)
{
    (void)error;
    offer_cells(pfw_state_words(table, state)[PFW_EXTREME_CELL], groups,
                from.words[PFW_EXTREME_CELL], from.count, NULL, state->type == &PFW_STATE_MAX);
    return PFW_OK;
}

/* Any values */

typedef struct {
    pfw_group_texts *texts;
    size_t column;
    pfw_cell *cells;
    int64_t *scales;
    bool is_max;
    /* Cells from here up are in the order of their values, if their scales are equal. */
    pfw_cell least_ordered;
} extremes;

static extremes extremes_of(pfw_group_table *table, const pfw_state *state)
{
    int64_t *const *words = pfw_state_words(table, state);

    return (extremes){&table->texts,
                      state->column,
                      words[PFW_EXTREME_CELL],
                      words[PFW_EXTREME_SCALE],
                      state->type == &PFW_STATE_ANY_MAX,
                      pfw_group_texts_list(&table->texts, state->column)->is_sorted
                          ? PFW_FIRST_TEXT
                          : PFW_LEAST_INTEGER};
}

static pfw_status offer_slowly(const extremes *self, uint32_t group, pfw_cell cell, int scale,
                               pfw_error *error)
{
    const pfw_text_list *list = pfw_group_texts_list(self->texts, self->column);
    pfw_type type = self->texts->layout->input.items[self->column].type;
    pfw_arena *storage = &self->texts->fetched;
    pfw_any_value offered;
    pfw_any_value held;

    if (self->cells[group] != PFW_MISSING) {
        pfw_arena_clear(storage);
        PFW_TRY(pfw_any_value_of(cell, scale, list, type, storage, &offered, error));
        PFW_TRY(pfw_any_value_of(self->cells[group], (int)self->scales[group], list, type, storage,
                                 &held, error));

        int order = pfw_any_value_compare(&offered, &held);
        if (self->is_max ? order < 0 : order > 0)
            return PFW_OK;
    }
    self->cells[group] = cell;
    self->scales[group] = scale;
    return PFW_OK;
}

static inline pfw_status offer(const extremes *self, uint32_t group, pfw_cell cell, int scale,
                               pfw_error *error)
{
    pfw_cell held = self->cells[group];

    if (self->scales[group] == scale && PFW_MIN(cell, held) >= self->least_ordered) {
        if (__builtin_expect(self->is_max ? cell > held : cell < held, false))
            self->cells[group] = cell;
        return PFW_OK;
    }
    if (cell == PFW_MISSING || (cell == held && pfw_cell_is_text(cell)))
        return PFW_OK;
    return offer_slowly(self, group, cell, scale, error);
}

/* Returns the first row from this one that may beat its group's extreme. Inlined for each is_max.
 */
static inline size_t skip_beaten(const extremes *self, const uint32_t *groups,
                                 const pfw_vector *vector, size_t row, size_t count, bool is_max)
{
#pragma GCC unroll 4
    for (; row < count; row++) {
        pfw_cell held = self->cells[groups[row]];
        pfw_cell lower = is_max ? vector->cells[row] : held;
        pfw_cell upper = is_max ? held : vector->cells[row];

        if (lower > upper || lower < self->least_ordered ||
            self->scales[groups[row]] != vector->scale)
            break;
    }
    return row;
}

__attribute__((noinline)) static size_t find_candidate(const extremes *self, const uint32_t *groups,
                                                       const pfw_vector *vector, size_t row,
                                                       size_t count)
{
    return self->is_max ? skip_beaten(self, groups, vector, row, count, true)
                        : skip_beaten(self, groups, vector, row, count, false);
}

static pfw_status add_any_extremes(pfw_group_table *table, const pfw_state *state,
                                   pfw_grouped_rows *rows, const pfw_vector *vector,
                                   pfw_error *error)
{
    const extremes self = extremes_of(table, state);

    /* Without texts, the cells are in the order of their values. */
    if (rows->run_count && !(vector->kinds & PFW_CELLS_TEXTS)) {
        for (size_t run = 0, first = 0; run < rows->run_count; first = rows->run_ends[run++]) {
            pfw_cell best =
                extreme_of_cells(vector->cells + first, rows->run_ends[run] - first, self.is_max);

            PFW_TRY(offer(&self, rows->run_groups[run], best, vector->scale, error));
        }
        return PFW_OK;
    }

    const uint32_t *groups = pfw_groups_by_row(rows);
    size_t count = rows->count;

    for (size_t row = 0; (row = find_candidate(&self, groups, vector, row, count)) < count; row++)
        PFW_TRY(offer(&self, groups[row], vector->cells[row], vector->scale, error));
    return PFW_OK;
}

static pfw_status merge_any_extremes(pfw_group_table *table, const pfw_state *state,
                                     const uint32_t *groups, pfw_partial_states from,
                                     pfw_error *error)
{
    const extremes self = extremes_of(table, state);

    for (size_t at = 0; at < from.count; at++)
        PFW_TRY(offer(&self, groups[at], from.words[PFW_EXTREME_CELL][at],
                      (int)from.words[PFW_EXTREME_SCALE][at], error));
    return PFW_OK;
}

const pfw_state_type PFW_STATE_MIN = {.word_count = 1,
                                      .holds_cell = true,
                                      .statistic = PFW_HAS_LEAST,
                                      .of_any = &PFW_STATE_ANY_MIN,
                                      .add = add_extremes,
                                      .merge = merge_extremes};

const pfw_state_type PFW_STATE_ANY_MIN = {.word_count = PFW_EXTREME_SCALE + 1,
                                          .holds_cell = true,
                                          .add = add_any_extremes,
                                          .merge = merge_any_extremes};

const pfw_state_type PFW_STATE_MAX = {.word_count = 1,
                                      .holds_cell = true,
                                      .statistic = PFW_HAS_MOST,
                                      .of_any = &PFW_STATE_ANY_MAX,
                                      .add = add_extremes,
                                      .merge = merge_extremes};

const pfw_state_type PFW_STATE_ANY_MAX = {.word_count = PFW_EXTREME_SCALE + 1,
                                          .holds_cell = true,
                                          .add = add_any_extremes,
                                          .merge = merge_any_extremes};
