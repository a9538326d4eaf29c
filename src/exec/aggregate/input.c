#include "exec/aggregate/input.h"

#include "exec/aggregate/clip.h"
#include "exec/aggregate/distinct_texts.h"
#include "exec/aggregate/reals.h"
#include "exec/field_statistics.h"

#define ROOM(input, pointer, count)                                                                \
    ((pointer) = pfw_arena_room(&(input)->scratch, (count), sizeof *(pointer)))

/* Gives the vector the table's text numbers, for those texts that the state still needs. */
static pfw_status adopt_texts(pfw_group_table *table, const pfw_state *state,
                              pfw_grouped_rows *rows, pfw_vector *vector, pfw_cell *room,
                              pfw_error *error)
{
    if (state->type == &PFW_STATE_VALUES)
        return pfw_distinct_texts_adopt(table, state, rows, vector, room, error);
    if (state->type != &PFW_STATE_ANY_MIN && state->type != &PFW_STATE_ANY_MAX)
        return pfw_group_texts_adopt(&table->texts, state->column, vector, rows->count, room,
                                     error);

    pfw_held_extremes held = {pfw_state_words(table, state)[PFW_EXTREME_CELL],
                              pfw_groups_by_row(rows), state->type == &PFW_STATE_ANY_MAX};
    return pfw_group_texts_adopt_extremes(&table->texts, state->column, held, vector, rows->count,
                                          room, error);
}

/* The vector has a cell for each row, as the batch gave it. */
static pfw_status add_cells(pfw_group_input *input, const pfw_state *state, pfw_grouped_rows *rows,
                            pfw_vector vector, pfw_error *error)
{
    pfw_group_table *table = input->lookup.table;
    bool keeps_texts = vector.kinds & PFW_CELLS_TEXTS && !state->type->has_rest;
    bool holds_bins = state->type == &PFW_STATE_BINS;
    pfw_cell *room = NULL;

    if (pfw_state_has_reals(table->layout, state))
        return pfw_reals_add(table, state, rows, vector.cells, &input->scratch, error);
    if ((keeps_texts || holds_bins) && !ROOM(input, room, rows->count))
        return pfw_fail_memory(error);
    if (holds_bins) {
        for (size_t row = 0, count = rows->count; row < count; row++)
            room[row] = pfw_cell_is_integer(vector.cells[row])
                            ? pfw_sketch_bin_of(vector.cells[row])
                            : PFW_MISSING;
        vector.cells = room;
    } else if (keeps_texts) {
        PFW_TRY(adopt_texts(table, state, rows, &vector, room, error));
        if (vector.kinds == PFW_CELLS_MISSING)
            return PFW_OK;
    }
    return pfw_state_add(table, state, rows, &vector, error);
}

/* Adds one cell, which has the scale and the texts of a vector. */
static pfw_status add_cell(pfw_group_input *input, const pfw_state *state, uint32_t group,
                           pfw_vector vector, pfw_cell cell, uint64_t weight, pfw_error *error)
{
    pfw_grouped_rows row = {.count = 1, .weights = &weight, .groups = &group, .has_groups = true};

    vector.cells = &cell;
    vector.kinds = pfw_cell_is_text(cell) ? PFW_CELLS_TEXTS : PFW_CELLS_NUMBERS;
    return cell == PFW_MISSING ? PFW_OK : add_cells(input, state, &row, vector, error);
}

static pfw_status add_statistics(pfw_group_input *input, const pfw_state *state, uint32_t group,
                                 const pfw_vector *vector, const pfw_field_statistics *statistics,
                                 pfw_error *error)
{
    pfw_group_table *table = input->lookup.table;

    switch (statistics->known & state->type->statistic) {
    case PFW_HAS_SUM:
        pfw_add_to_sum(pfw_state_words(table, state), group, statistics->sum, statistics->count);
        return PFW_OK;
    case PFW_HAS_SQUARES:
        pfw_add_to_squares(pfw_state_words(table, state), group, statistics->squares);
        return PFW_OK;
    case PFW_HAS_LEAST:
        return add_cell(input, state, group, *vector, statistics->least, 1, error);
    case PFW_HAS_MOST:
        return add_cell(input, state, group, *vector, statistics->most, 1, error);
    default:
        return add_cell(input, state, group, *vector, statistics->value, statistics->count, error);
    }
}

/* Summaries */

/* Whether all the events of a part have the same key. If so, gives a cell that has it. */
static bool has_one_key(const pfw_group_layout *layout, const pfw_part *part, size_t key,
                        pfw_cell *cell)
{
    const pfw_group_key *grouped = &layout->grouping->keys[key];
    const unsigned range = PFW_HAS_LEAST | PFW_HAS_MOST;
    pfw_field_statistics statistics;

    pfw_statistics_of_part(part, layout->input.items[grouped->column].field, layout->origin_ns,
                           &statistics);
    if (statistics.known & PFW_HAS_VALUE) {
        *cell = statistics.value;
        return true;
    }
    if (pfw_part_computed_key(part, &layout->input.items[grouped->column], layout->origin_ns, cell))
        return true;
    if (grouped->bucket_ns <= 0 || (statistics.known & range) != range)
        return false;
    *cell = statistics.least;
    return pfw_bucket_number(statistics.least, grouped->bucket_ns) ==
           pfw_bucket_number(statistics.most, grouped->bucket_ns);
}

/* Whether the part's statistics can be added in place of its rows. */
static bool summarize(const pfw_group_layout *layout, const pfw_part *part, const pfw_state *state,
                      pfw_field_statistics *statistics)
{
    if (state->measure)
        return pfw_clip_summarize(part, state, statistics);
    if (state->type == &PFW_STATE_COUNT) {
        *statistics = (pfw_field_statistics){PFW_HAS_VALUE, .count = part->entry->calls};
        return true;
    }

    pfw_statistics_of_part(part, layout->input.items[state->column].field, layout->origin_ns,
                           statistics);
    return statistics->known & (PFW_HAS_VALUE | state->type->statistic);
}

pfw_need pfw_group_input_need(const pfw_group_layout *layout, const pfw_part *part)
{
    pfw_field_statistics statistics;
    pfw_cell cell;

    if (pfw_series_treatment(layout, part->series->flags) & PFW_CALLS_DROPPED)
        return PFW_NEEDS_SUMMARY;
    for (size_t key = 0; key < layout->key_count; key++) {
        if (!has_one_key(layout, part, key, &cell))
            return PFW_NEEDS_ROWS;
    }
    for (size_t at = 0; at < layout->state_count; at++) {
        if (!summarize(layout, part, &layout->states[at], &statistics))
            return PFW_NEEDS_ROWS;
    }
    return PFW_NEEDS_SUMMARY;
}

static pfw_status find_part_group(pfw_group_input *input, const pfw_part *part, uint32_t *group,
                                  pfw_error *error)
{
    const pfw_group_layout *layout = input->lookup.table->layout;
    pfw_grouped_rows row = {.count = 1};
    pfw_vector *keys;
    pfw_cell *cells;

    if (!ROOM(input, keys, layout->key_count) || !ROOM(input, cells, layout->key_count))
        return pfw_fail_memory(error);
    for (size_t key = 0; key < layout->key_count; key++) {
        cells[key] = PFW_MISSING;
        has_one_key(layout, part, key, &cells[key]);
        keys[key] =
            pfw_vector_of(&cells[key], pfw_cell_is_text(cells[key]) ? &layout->run_texts : NULL);
    }
    PFW_TRY(pfw_group_lookup_find(&input->lookup, keys, &input->scratch, &row, error));
    *group = row.run_groups[0];
    return PFW_OK;
}

static pfw_status add_bins(pfw_group_input *input, const pfw_state *state, uint32_t group,
                           const pfw_part *part, pfw_error *error)
{
    uint32_t end = (uint32_t)part->bin_count;
    pfw_cell *bins;
    uint64_t *counts;

    if (!ROOM(input, bins, end) || !ROOM(input, counts, end))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < end; at++) {
        bins[at] = part->bins[at].bin;
        counts[at] = part->bins[at].count;
    }

    pfw_grouped_rows rows = {end, counts, 1, &group, &end, NULL, false, NULL};
    pfw_vector vector = pfw_vector_of(bins, NULL);
    return pfw_state_add(input->lookup.table, state, &rows, &vector, error);
}

pfw_status pfw_group_input_summary(pfw_group_input *input, const pfw_part *part, pfw_error *error)
{
    const pfw_group_layout *layout = input->lookup.table->layout;
    unsigned treatment = pfw_series_treatment(layout, part->series->flags);
    pfw_vector of_series = pfw_vector_of(NULL, &layout->run_texts);
    uint32_t group;

    pfw_estimates_note(&input->estimates, treatment, part->series->flags, part->entry->calls);
    if (treatment & PFW_CALLS_DROPPED)
        return PFW_OK;

    pfw_arena_clear(&input->scratch);
    PFW_TRY(find_part_group(input, part, &group, error));
    for (const pfw_state *state = layout->states; state < layout->states + layout->state_count;
         state++) {
        pfw_field_statistics statistics;

        summarize(layout, part, state, &statistics);
        if (!statistics.known)
            continue;
        PFW_TRY(statistics.known & state->type->statistic & PFW_HAS_BINS
                    ? add_bins(input, state, group, part, error)
                    : add_statistics(input, state, group, &of_series, &statistics, error));
    }
    return PFW_OK;
}

/* Batches */

typedef struct {
    pfw_group_input *input;
    const pfw_group_layout *layout;
    pfw_batch *batch;
    pfw_grouped_rows rows;
    /* Both by row, and only in a batch that has aggregated rows. */
    const pfw_aggregated *const *aggregated;
    uint8_t *treatments;
} batch_input;

/* A row whose calls may differ in a key belongs to no group. */
static pfw_status drop_spread_keys(const batch_input *self, pfw_error *error)
{
    for (size_t key = 0; key < self->layout->key_count; key++) {
        size_t column = self->layout->grouping->keys[key].spread_column;
        pfw_vector sums;

        if (column == PFW_NO_COLUMN)
            continue;
        PFW_TRY(pfw_batch_vector(self->batch, column, &sums, error));
        for (size_t row = 0; row < self->batch->count; row++) {
            if (self->aggregated[row] && self->aggregated[row]->calls > 1 &&
                pfw_vector_cell(&sums, row) != PFW_MISSING)
                self->treatments[row] = PFW_CALLS_DROPPED | PFW_CALLS_LEFT_OUT;
        }
    }
    return PFW_OK;
}

/* Notes what happens to the aggregated rows, and drops those that belong to no group. */
static pfw_status filter_aggregated(batch_input *self, pfw_error *error)
{
    pfw_batch *batch = self->batch;
    const uint32_t *parts;
    uint32_t *kept;
    size_t kept_count = 0;

    self->treatments = pfw_arena_array(&self->input->scratch, batch->count, 1);
    if (!self->treatments || !ROOM(self->input, kept, batch->count))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_batch_aggregated(batch, &self->aggregated, error));
    PFW_TRY(pfw_batch_parts(batch, &parts, error));
    PFW_TRY(drop_spread_keys(self, error));

    for (uint32_t row = 0; row < batch->count; row++) {
        unsigned flags = batch->parts[parts[row]].series->flags;
        unsigned treatment = self->treatments[row] ? self->treatments[row]
                                                   : pfw_series_treatment(self->layout, flags);

        if (self->aggregated[row])
            pfw_estimates_note(&self->input->estimates, treatment, flags,
                               (uint64_t)self->aggregated[row]->calls);
        if (!(treatment & PFW_CALLS_DROPPED)) {
            self->treatments[kept_count] = (uint8_t)treatment;
            kept[kept_count++] = row;
        }
    }
    if (kept_count == batch->count)
        return PFW_OK;
    pfw_batch_keep(batch, kept, kept_count);
    return kept_count ? pfw_batch_aggregated(batch, &self->aggregated, error) : PFW_OK;
}

/* An aggregated row of several calls has KEY_sum, KEY_min and KEY_max in place of an argument. */
static pfw_status add_spread(const batch_input *self, const pfw_state *state, size_t row,
                             const pfw_vector *spreads, pfw_error *error)
{
    uint64_t calls = (uint64_t)self->aggregated[row]->calls;
    uint32_t group = self->rows.groups[row];

    if (state->needs_each_call) {
        self->input->estimates.left_out += self->treatments[row] & PFW_CALLS_LEFT_OUT ? 0 : calls;
        self->treatments[row] |= PFW_CALLS_LEFT_OUT;
        return PFW_OK;
    }
    if (state->type == &PFW_STATE_ANY_SUM)
        pfw_add_to_sum(pfw_state_words(self->input->lookup.table, state), group, 0, calls - 1);
    return add_cell(self->input, state, group, *spreads, pfw_vector_cell(spreads, row), 1, error);
}

static pfw_status add_aggregated_row(const batch_input *self, const pfw_state *state, size_t row,
                                     const pfw_vector *vector, const pfw_vector *spreads,
                                     pfw_error *error)
{
    pfw_field_statistics statistics;

    if (pfw_vector_cell(vector, row) == PFW_MISSING)
        return spreads && pfw_vector_cell(spreads, row) != PFW_MISSING
                   ? add_spread(self, state, row, spreads, error)
                   : PFW_OK;

    pfw_statistics_of_row(self->aggregated[row], self->layout->input.items[state->column].field,
                          pfw_vector_cell(vector, row), &statistics);
    return add_statistics(self->input, state, self->rows.groups[row], vector, &statistics, error);
}

/* Adds the aggregated rows one by one, and leaves them missing in the vector. */
static pfw_status take_aggregated(batch_input *self, const pfw_state *state, pfw_vector *vector,
                                  pfw_error *error)
{
    bool has_spreads = state->second_column != PFW_NO_COLUMN;
    pfw_vector spreads;
    pfw_cell *others;

    if (!ROOM(self->input, others, self->rows.count))
        return pfw_fail_memory(error);
    if (has_spreads)
        PFW_TRY(pfw_batch_vector(self->batch, state->second_column, &spreads, error));

    pfw_groups_by_row(&self->rows);
    for (size_t row = 0; row < self->rows.count; row++) {
        others[row] = self->aggregated[row] ? PFW_MISSING : pfw_vector_cell(vector, row);
        if (self->aggregated[row])
            PFW_TRY(
                add_aggregated_row(self, state, row, vector, has_spreads ? &spreads : NULL, error));
    }
    vector->cells = others;
    vector->is_constant = false;
    vector->kinds |= PFW_CELLS_MISSING;
    return PFW_OK;
}

/* Counts all but one call of each row, which it leaves pending. */
static void start_counting(batch_input *self, const pfw_state *state)
{
    pfw_group_table *table = self->input->lookup.table;

    for (size_t row = 0; self->aggregated && row < self->rows.count; row++) {
        if (self->aggregated[row])
            pfw_state_words(table, state)[0][pfw_groups_by_row(&self->rows)[row]] +=
                self->aggregated[row]->calls - 1;
    }
    self->rows.pending_count = pfw_state_words(table, state)[0];
}

static pfw_status add_column(batch_input *self, const pfw_state *state, pfw_error *error)
{
    pfw_grouped_rows *rows = &self->rows;
    pfw_vector vector;

    PFW_TRY(pfw_batch_vector(self->batch, state->column, &vector, error));
    if (self->aggregated)
        PFW_TRY(take_aggregated(self, state, &vector, error));
    if (!vector.is_constant)
        return add_cells(self->input, state, rows, vector, error);
    if (vector.cells[0] == PFW_MISSING)
        return PFW_OK;

    if (!rows->run_count || rows->weights) {
        PFW_TRY(pfw_batch_flat_vector(self->batch, state->column, &vector, error));
        return add_cells(self->input, state, rows, vector, error);
    }
    for (size_t run = 0, first = 0; run < rows->run_count; first = rows->run_ends[run++])
        PFW_TRY(add_cell(self->input, state, rows->run_groups[run], vector, vector.cells[0],
                         rows->run_ends[run] - first, error));
    return PFW_OK;
}

static pfw_status find_groups(batch_input *self, pfw_error *error)
{
    const pfw_grouping *grouping = self->layout->grouping;
    pfw_vector *keys;

    if (!ROOM(self->input, keys, grouping->key_count))
        return pfw_fail_memory(error);
    for (size_t key = 0; key < grouping->key_count; key++)
        PFW_TRY(pfw_batch_vector(self->batch, grouping->keys[key].column, &keys[key], error));
    self->rows = (pfw_grouped_rows){.count = self->batch->count, .weights = self->batch->weights};
    return pfw_group_lookup_find(&self->input->lookup, keys, &self->input->scratch, &self->rows,
                                 error);
}

/* A loop over the rows of another state may take the count along, so what is left of it comes last.
 */
static pfw_status add_to_states(batch_input *self, pfw_error *error)
{
    pfw_group_table *table = self->input->lookup.table;
    const pfw_state *count = NULL;

    for (size_t at = 0; at < self->layout->state_count; at++) {
        const pfw_state *state = &self->layout->states[at];
        const int64_t *totals = pfw_state_totals(self->layout, state, self->batch);

        if (state->type == &PFW_STATE_COUNT) {
            count = state;
            start_counting(self, state);
        } else if (!state->measure) {
            PFW_TRY(totals ? pfw_state_add_totals(table, state, &self->rows, totals, error)
                           : add_column(self, state, error));
        }
    }
    if (!count || !self->rows.pending_count)
        return PFW_OK;
    self->rows.pending_count = NULL;
    return pfw_state_add(table, count, &self->rows, NULL, error);
}

pfw_status pfw_group_input_batch(pfw_group_input *input, pfw_batch *batch, pfw_error *error)
{
    batch_input self = {.input = input, .layout = input->lookup.table->layout, .batch = batch};

    pfw_arena_clear(&input->scratch);
    if (batch->count && batch->has_aggregated)
        PFW_TRY(filter_aggregated(&self, error));
    if (!batch->count)
        return PFW_OK;

    PFW_TRY(find_groups(&self, error));
    PFW_TRY(add_to_states(&self, error));
    if (!self.layout->first_measure)
        return PFW_OK;
    return pfw_clip_batch(&input->lookup, batch, self.aggregated, &self.rows, &input->scratch,
                          error);
}
