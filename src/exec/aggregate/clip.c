#include "exec/aggregate/clip.h"

#include "base/human.h"
#include "exec/aggregate/measures.h"

#define ROOM(arena, pointer, count)                                                                \
    ((pointer) = pfw_arena_room((arena), (count), sizeof *(pointer)))

enum {
    FRAGMENTS_AT_ONCE = 512,
    MOST_COVERED_BUCKETS = 10000000, /* each is a row of the answer */
};

/* A part of a row's interval in one bucket, or a step there, or both. */
typedef struct {
    uint32_t row;
    int step; /* 1 in the first bucket that the row covers whole, and -1 after the last */
    int64_t begin_ns;
    int64_t length_ns;
} fragment;

typedef struct {
    pfw_group_lookup *lookup;
    const pfw_group_layout *layout;
    const pfw_time_axis *axis;
    pfw_batch *batch;
    const pfw_aggregated *const *aggregated;
    pfw_arena *scratch;
    pfw_vector starts;
    pfw_vector durations;
    pfw_vector sizes; /* only if a measure reads them */
    bool *is_cut;     /* by row; NULL if none is */
    pfw_vector *keys;
    fragment *fragments;
    size_t fragment_count;
    pfw_arena fragment_scratch;
} clipper;

static bool holds(pfw_interval around, int64_t start_ns, int64_t length_ns)
{
    return start_ns >= around.begin_ns && start_ns < around.end_ns &&
           (uint64_t)PFW_MAX(length_ns, 0) <= (uint64_t)around.end_ns - (uint64_t)start_ns;
}

bool pfw_clip_summarize(const pfw_part *part, const pfw_state *state,
                        pfw_field_statistics *statistics)
{
    const pfw_measure *measure = state->measure;
    const pfw_entry *entry = part->entry;
    unsigned flags = part->series->flags;
    pfw_interval around = pfw_time_axis_uncut(measure->axis, entry->ts.least);
    bool is_timed = flags & PFW_SERIES_HAS_DUR;

    *statistics = (pfw_field_statistics){.count = entry->calls};
    if (flags & PFW_SERIES_AGGREGATED || !holds(around, entry->ts.least, 0) ||
        entry->ts.most >= around.end_ns || (is_timed && entry->last_end > around.end_ns))
        return false;
    if (measure->term != PFW_TERM_WHOLE)
        return state->type != &PFW_STATE_INTERVALS || !is_timed;

    statistics->sum = measure->subject == PFW_OF_CALLS ? entry->calls : entry->size_sum;
    if (measure->subject == PFW_OF_CALLS ||
        (measure->subject == PFW_OF_BYTES && flags & PFW_SERIES_HAS_SIZE))
        statistics->known = PFW_HAS_SUM;
    return true;
}

/* Events that nothing cuts */

/* Neighbours mostly share a bucket, so few rows need a division. */
static pfw_status find_cut_rows(clipper *self, pfw_error *error)
{
    const pfw_cell *starts = self->starts.cells;
    const pfw_cell *durations = self->durations.cells;
    pfw_interval around = {0};

    if (!self->aggregated && pfw_time_axis_is_whole(self->axis))
        return PFW_OK;
    for (size_t row = 0, count = self->batch->count; row < count; row++) {
        if (!self->aggregated || !self->aggregated[row]) {
            if (holds(around, starts[row], durations[row]) || !pfw_cell_is_integer(starts[row]))
                continue;
            around = pfw_time_axis_uncut(self->axis, starts[row]);
            if (holds(around, starts[row], durations[row]))
                continue;
        }
        if (!self->is_cut && !(self->is_cut = pfw_arena_array(self->scratch, count, sizeof(bool))))
            return pfw_fail_memory(error);
        self->is_cut[row] = true;
    }
    return PFW_OK;
}

/* Leaves cut rows, and numbers that no cell holds, missing. False if memory is short. */
static bool hide_cut_rows(const clipper *self, pfw_vector *vector)
{
    pfw_cell *cells;

    if (!self->is_cut && !vector->is_constant && !(vector->kinds & PFW_CELLS_TEXTS))
        return true;
    if (!ROOM(self->scratch, cells, self->batch->count))
        return false;
    for (size_t row = 0, count = self->batch->count; row < count; row++) {
        pfw_cell cell = pfw_vector_cell(vector, row);
        bool is_hidden = (self->is_cut && self->is_cut[row]) || !pfw_cell_is_integer(cell);

        cells[row] = is_hidden ? PFW_MISSING : cell;
    }
    vector->cells = cells;
    vector->is_constant = false;
    if (self->is_cut || vector->kinds & PFW_CELLS_TEXTS)
        vector->kinds = PFW_CELLS_NUMBERS | PFW_CELLS_MISSING;
    return true;
}

static pfw_status add_uncut_rows(const clipper *self, const pfw_state *state, pfw_grouped_rows rows,
                                 pfw_error *error)
{
    static const pfw_cell one = 1;
    const pfw_measure *measure = state->measure;
    pfw_vector vector = {&one, true, PFW_CELLS_NUMBERS, .numbers = {1, 1}};

    if (state->type == &PFW_STATE_INTERVALS) {
        vector = self->starts;
        rows.weights = (const uint64_t *)self->durations.cells;
    } else if (measure->term != PFW_TERM_WHOLE || measure->subject == PFW_OF_ROW_TIME) {
        return PFW_OK;
    } else if (measure->subject == PFW_OF_BYTES) {
        vector = self->sizes;
    }
    if (!hide_cut_rows(self, &vector))
        return pfw_fail_memory(error);
    return pfw_state_add(self->lookup->table, state, &rows, &vector, error);
}

/* Fragments */

static const pfw_aggregated *aggregated_at(const clipper *self, size_t row)
{
    return self->aggregated ? self->aggregated[row] : NULL;
}

static int64_t length_of(const clipper *self, size_t row)
{
    int64_t length_ns = aggregated_at(self, row) ? self->axis->row_ns : self->durations.cells[row];

    return PFW_MIN(PFW_MAX(length_ns, 0), INT64_MAX - PFW_MAX(self->starts.cells[row], 0));
}

/* How much of a subject a row has in all, or PFW_MISSING. */
static pfw_cell amount_of(const clipper *self, size_t row, pfw_measure_subject subject)
{
    const pfw_aggregated *aggregated = aggregated_at(self, row);

    if ((subject == PFW_OF_BYTES || subject == PFW_OF_SIZED_INTERVALS) &&
        !pfw_cell_is_integer(pfw_vector_cell(&self->sizes, row)))
        return PFW_MISSING;

    switch (subject) {
    case PFW_OF_EVENT_INTERVALS:
        return aggregated ? PFW_MISSING : 1;
    case PFW_OF_BYTES:
        return aggregated ? aggregated->size.sum : pfw_vector_cell(&self->sizes, row);
    case PFW_OF_CALLS:
        return aggregated ? aggregated->calls : 1;
    case PFW_OF_ROW_TIME:
        return aggregated && self->durations.cells[row] >= 0 ? aggregated->dur.sum : PFW_MISSING;
    default:
        return 1;
    }
}

/* The whole or the fraction of amount * part_ns / length_ns. A moment has all of its amount. */
static int64_t share_of(int64_t amount, int64_t part_ns, int64_t length_ns, bool is_fraction)
{
    pfw_wide product = (pfw_wide)amount * part_ns;

    if (!length_ns)
        return is_fraction ? 0 : amount;
    if (!is_fraction)
        return (int64_t)(product / length_ns);
    return (int64_t)((product % length_ns * PFW_FRACTION_UNITS + length_ns / 2) / length_ns);
}

/* What a fragment adds to a measure; of intervals, its start. */
static pfw_cell value_of(const clipper *self, const pfw_measure *measure, fragment each)
{
    bool is_step = measure->term >= PFW_TERM_STEP;
    bool is_fraction =
        measure->term == PFW_TERM_FRACTION || measure->term == PFW_TERM_STEP_FRACTION;
    pfw_cell amount = amount_of(self, each.row, measure->subject);

    if (amount == PFW_MISSING || (is_step && !each.step))
        return PFW_MISSING;
    if (measure->subject < PFW_OF_BYTES)
        return is_step ? each.step : each.begin_ns;

    int64_t share = share_of(amount, is_step ? self->axis->bucket_ns : each.length_ns,
                             length_of(self, each.row), is_fraction);
    return is_step ? share * each.step : share;
}

static pfw_status find_groups(clipper *self, pfw_grouped_rows *rows, pfw_error *error)
{
    pfw_vector *keys;

    if (!ROOM(&self->fragment_scratch, keys, self->layout->key_count))
        return pfw_fail_memory(error);
    for (size_t key = 0; key < self->layout->key_count; key++) {
        pfw_cell *cells;

        if (!ROOM(&self->fragment_scratch, cells, rows->count))
            return pfw_fail_memory(error);
        for (size_t at = 0; at < rows->count; at++)
            cells[at] = key == self->axis->bucket_key
                            ? pfw_time_clamp((pfw_wide)self->fragments[at].begin_ns -
                                             self->axis->key_origin_ns)
                            : pfw_vector_cell(&self->keys[key], self->fragments[at].row);
        keys[key] = key == self->axis->bucket_key ? pfw_vector_measured(cells, rows->count, NULL)
                                                  : self->keys[key];
        keys[key].cells = cells;
    }
    return pfw_group_lookup_find(self->lookup, keys, &self->fragment_scratch, rows, error);
}

static pfw_status flush_fragments(clipper *self, pfw_error *error)
{
    const pfw_group_layout *layout = self->layout;
    pfw_grouped_rows rows = {.count = self->fragment_count};
    pfw_cell cells[FRAGMENTS_AT_ONCE];
    uint64_t lengths_ns[FRAGMENTS_AT_ONCE];
    pfw_vector vector = pfw_vector_of(cells, NULL);

    if (!rows.count)
        return PFW_OK;
    self->fragment_count = 0;
    pfw_arena_clear(&self->fragment_scratch);
    PFW_TRY(find_groups(self, &rows, error));
    for (size_t at = 0; at < rows.count; at++)
        lengths_ns[at] = (uint64_t)self->fragments[at].length_ns;

    for (const pfw_state *state = layout->states; state < layout->states + layout->state_count;
         state++) {
        if (!state->measure)
            continue;
        for (size_t at = 0; at < rows.count; at++)
            cells[at] = value_of(self, state->measure, self->fragments[at]);
        rows.weights = state->type == &PFW_STATE_INTERVALS ? lengths_ns : NULL;
        PFW_TRY(pfw_state_add(self->lookup->table, state, &rows, &vector, error));
    }
    return PFW_OK;
}

static pfw_status add_fragment(clipper *self, uint32_t row, int step, int64_t begin_ns,
                               int64_t end_ns, pfw_error *error)
{
    self->fragments[self->fragment_count++] = (fragment){row, step, begin_ns, end_ns - begin_ns};
    return self->fragment_count == FRAGMENTS_AT_ONCE ? flush_fragments(self, error) : PFW_OK;
}

/* For a row's part in one window. */
static pfw_status cut_at_buckets(clipper *self, uint32_t row, int64_t begin_ns, int64_t end_ns,
                                 pfw_error *error)
{
    int64_t width_ns = self->axis->bucket_ns;
    int64_t first_end_ns = pfw_time_axis_bucket(self->axis, begin_ns).end_ns;

    if (end_ns <= first_end_ns)
        return add_fragment(self, row, 0, begin_ns, end_ns, error);

    int64_t between = (end_ns - 1 - first_end_ns) / width_ns;

    if (between > MOST_COVERED_BUCKETS - 2)
        return pfw_fail(error, PFW_USAGE,
                        "an event covers over 10,000,000 buckets of %s; use wider buckets, or a "
                        "window of time",
                        pfw_human_time((double)width_ns).text);
    PFW_TRY(add_fragment(self, row, 0, begin_ns, first_end_ns, error));
    if (between)
        PFW_TRY(add_fragment(self, row, 1, first_end_ns, first_end_ns, error));
    return add_fragment(self, row, between ? -1 : 0, first_end_ns + between * width_ns, end_ns,
                        error);
}

static pfw_status cut_row(clipper *self, uint32_t row, pfw_error *error)
{
    const pfw_intervals *windows = &self->axis->windows;
    int64_t begin_ns = self->starts.cells[row];

    if (!pfw_cell_is_integer(begin_ns))
        return PFW_OK;

    int64_t end_ns = begin_ns + length_of(self, row);

    for (size_t at = pfw_time_axis_window_after(self->axis, begin_ns); at < windows->count; at++) {
        pfw_interval window = windows->items[at];

        if (window.begin_ns > begin_ns && window.begin_ns >= end_ns)
            break;
        PFW_TRY(cut_at_buckets(self, row, PFW_MAX(begin_ns, window.begin_ns),
                               PFW_MIN(end_ns, window.end_ns), error));
    }
    return PFW_OK;
}

static pfw_status add_cut_rows(clipper *self, pfw_error *error)
{
    const pfw_grouping *grouping = self->layout->grouping;

    if (!ROOM(self->scratch, self->keys, grouping->key_count) ||
        !ROOM(self->scratch, self->fragments, FRAGMENTS_AT_ONCE))
        return pfw_fail_memory(error);
    for (size_t key = 0; key < grouping->key_count; key++)
        PFW_TRY(pfw_batch_vector(self->batch, grouping->keys[key].column, &self->keys[key], error));

    for (uint32_t row = 0; row < self->batch->count; row++) {
        if (self->is_cut[row])
            PFW_TRY(cut_row(self, row, error));
    }
    return flush_fragments(self, error);
}

static pfw_status load_columns(clipper *self, pfw_error *error)
{
    const pfw_grouping *grouping = self->layout->grouping;
    const pfw_aggregate_call *call = self->layout->first_measure;

    PFW_TRY(pfw_batch_flat_vector(self->batch, call->column, &self->starts, error));
    PFW_TRY(pfw_batch_flat_vector(self->batch, call->second_column, &self->durations, error));
    for (; call < grouping->calls + grouping->call_count; call++) {
        if (call->measure->subject == PFW_OF_BYTES)
            return pfw_batch_vector(self->batch, call->size_column, &self->sizes, error);
    }
    return PFW_OK;
}

pfw_status pfw_clip_batch(pfw_group_lookup *lookup, pfw_batch *batch,
                          const pfw_aggregated *const *aggregated, pfw_grouped_rows *rows,
                          pfw_arena *scratch, pfw_error *error)
{
    const pfw_group_layout *layout = lookup->table->layout;
    clipper self = {lookup, layout,     layout->first_measure->measure->axis,
                    batch,  aggregated, .scratch = scratch};

    PFW_TRY(load_columns(&self, error));
    PFW_TRY(find_cut_rows(&self, error));
    for (size_t at = 0; at < layout->state_count; at++) {
        if (layout->states[at].measure)
            PFW_TRY(add_uncut_rows(&self, &layout->states[at], *rows, error));
    }

    pfw_status status = self.is_cut ? add_cut_rows(&self, error) : PFW_OK;
    pfw_arena_free(&self.fragment_scratch);
    return status;
}
