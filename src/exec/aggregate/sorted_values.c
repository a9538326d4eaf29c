#include "exec/aggregate/sorted_values.h"

#include "exec/aggregate/peak.h"
#include "exec/rows_batch.h"
#include "exec/sort.h"
#include "sketch/percentile.h"

enum {
    CELLS,
    WEIGHTS,
    COLUMN_COUNT
};

struct pfw_sorted_values {
    pfw_operator sink; /* first, so that it can find the rest */
    pfw_operator *sort;
    pfw_execution execution;
    pfw_query_stats stats;
    pfw_plan_column columns[COLUMN_COUNT];
    pfw_sorting sorting;
    const pfw_group_layout *layout;
    const pfw_state *state;
    pfw_arena scratch;
    uint64_t total_weight; /* of the numbers */

    /* While the values come back in order. */
    pfw_group_texts *texts;
    pfw_cell *results;
    uint64_t weight_so_far;
    uint64_t distinct;
    pfw_any_value previous;
    pfw_buffer previous_text;
    int64_t busy_until_ns;
    uint64_t busy_ns;
    pfw_peak peak;
};

static bool uses_state(const pfw_sorted_values *self, size_t call, pfw_aggregate_function function)
{
    return self->layout->grouping->calls[call].function == function &&
           &self->layout->states[self->layout->calls[call].state] == self->state;
}

/* Here and below, false means that memory is short. */
static bool take_interval(pfw_sorted_values *self, int64_t begin_ns, int64_t length_ns)
{
    int64_t end_ns = begin_ns + length_ns;

    if (end_ns > self->busy_until_ns) {
        self->busy_ns += (uint64_t)end_ns - (uint64_t)PFW_MAX(begin_ns, self->busy_until_ns);
        self->busy_until_ns = end_ns;
    }
    return pfw_peak_add(&self->peak, begin_ns, end_ns);
}

static bool take_value(pfw_sorted_values *self, pfw_any_value value, uint64_t weight)
{
    const pfw_grouping *grouping = self->layout->grouping;

    if (!self->distinct || pfw_any_value_compare(&value, &self->previous)) {
        self->distinct++;
        self->previous = value;
        self->previous_text.length = 0;
        if (!value.is_number)
            pfw_buffer_add(&self->previous_text, value.text);
        self->previous.text = pfw_buffer_bytes(&self->previous_text);
    }

    self->weight_so_far += weight;
    for (size_t call = 0; value.is_number && call < grouping->call_count; call++) {
        if (!uses_state(self, call, PFW_AGGREGATE_PERCENTILE) ||
            self->results[call] != PFW_MISSING ||
            !pfw_percentile_is_reached(grouping->calls[call].percentile, self->weight_so_far,
                                       self->total_weight))
            continue;
        self->results[call] = pfw_group_texts_add_number(self->texts, value.number);
        if (self->results[call] == PFW_MISSING)
            return false;
    }
    return !self->previous_text.failed;
}

static pfw_status take_sorted(pfw_operator *sink, const pfw_task *task, pfw_batch *batch,
                              pfw_error *error)
{
    pfw_sorted_values *self = (pfw_sorted_values *)sink;
    pfw_vector cells;
    pfw_vector weights;

    (void)task;
    if (!batch->count)
        return PFW_OK;
    PFW_TRY(pfw_run_check_cancelled(self->execution.run, error));
    PFW_TRY(pfw_batch_flat_vector(batch, CELLS, &cells, error));
    PFW_TRY(pfw_batch_flat_vector(batch, WEIGHTS, &weights, error));
    for (size_t row = 0; row < batch->count; row++) {
        pfw_any_value value;

        if (self->state->kind == PFW_STATE_INTERVALS) {
            if (!take_interval(self, cells.cells[row], weights.cells[row]))
                return pfw_fail_memory(error);
            continue;
        }
        PFW_TRY(pfw_any_value_of(cells.cells[row], cells.scale, cells.texts,
                                 self->columns[CELLS].type, batch->scratch, &value, error));
        if (!take_value(self, value, (uint64_t)weights.cells[row]))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status open_sort(pfw_sorted_values *self, const pfw_group_layout *layout,
                            const pfw_state *state, pfw_error *error)
{
    static const pfw_operator_methods methods = {.push = take_sorted};
    static const pfw_order_key ascending = {.column = CELLS};
    const pfw_execution *shared = layout->execution;

    *self = (pfw_sorted_values){
        .sink = {.methods = &methods, .execution = &self->execution, .wants_order = true},
        .execution = *shared,
        .columns = {{.name = "value", .type = layout->input.items[state->column].type},
                    {.name = "weight", .type = PFW_TYPE_COUNT}},
        .sorting = {.keys = &ascending, .key_count = 1, .limit = UINT64_MAX},
        .layout = layout,
        .state = state,
        .busy_until_ns = INT64_MIN};
    self->execution.threads = 1;
    self->execution.memory_bytes = pfw_group_layout_share(layout) / layout->state_count;
    self->execution.stats = &self->stats;

    PFW_TRY(pfw_sort_open(&self->execution, (pfw_schema){self->columns, COLUMN_COUNT},
                          &self->sorting, &self->sort, error));
    self->sort->next = &self->sink;
    return PFW_OK;
}

static pfw_status add_values(pfw_sorted_values *self, pfw_values values, const pfw_text_list *list,
                             pfw_error *error)
{
    pfw_vector vectors[] = {
        [CELLS] = pfw_vector_measured(values.cells, values.count, list),
        [WEIGHTS] = pfw_vector_measured((const pfw_cell *)values.weights, values.count, NULL)};

    pfw_arena_clear(&self->scratch);
    for (size_t at = 0; at < values.count; at++) {
        pfw_any_value value = {.is_number = true};

        if (pfw_cell_is_text(values.cells[at]))
            PFW_TRY(pfw_any_value_of(values.cells[at], 0, list, self->columns[CELLS].type,
                                     &self->scratch, &value, error));
        self->total_weight += value.is_number ? values.weights[at] : 0;
    }
    vectors[CELLS].scale = values.scale;

    pfw_rows rows = {.vectors = vectors, .column_count = COLUMN_COUNT, .count = values.count};
    return pfw_push_rows(self->sort, &(pfw_task){0}, &rows, &self->scratch, error);
}

pfw_status pfw_sorted_values_add(pfw_sorted_values **sorted, const pfw_group_table *table,
                                 const pfw_state *state, uint32_t group, pfw_error *error)
{
    const pfw_text_list *list = pfw_group_texts_list(&table->texts, state->column);
    pfw_value_reader reader;

    if (!*sorted) {
        *sorted = malloc(sizeof **sorted);
        if (!*sorted)
            return pfw_fail_memory(error);
        PFW_TRY(open_sort(*sorted, table->layout, state, error));
    }

    pfw_value_reader_start(&reader, pfw_state_log(table, state), group);
    while (pfw_value_reader_next(&reader))
        PFW_TRY(add_values(*sorted, reader.values, list, error));
    return PFW_OK;
}

pfw_status pfw_sorted_values_finish(pfw_sorted_values *sorted, pfw_group_texts *texts,
                                    pfw_cell *cells, pfw_error *error)
{
    sorted->texts = texts;
    sorted->results = cells;
    PFW_TRY(sorted->sort->methods->finish(sorted->sort, error));

    for (size_t call = 0; call < sorted->layout->grouping->call_count; call++) {
        if (uses_state(sorted, call, PFW_AGGREGATE_DISTINCT))
            cells[call] = (pfw_cell)sorted->distinct;
        if (uses_state(sorted, call, PFW_AGGREGATE_PEAK))
            cells[call] = (pfw_cell)sorted->peak.ends_ns.count;
        if (uses_state(sorted, call, PFW_AGGREGATE_BUSY) &&
            (cells[call] = pfw_group_texts_add_wide(texts, sorted->busy_ns)) == PFW_MISSING)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

void pfw_sorted_values_close(pfw_sorted_values *sorted)
{
    if (!sorted)
        return;
    if (sorted->sort)
        sorted->sort->methods->close(sorted->sort);
    pfw_arena_free(&sorted->scratch);
    pfw_buffer_free(&sorted->previous_text);
    free(sorted->peak.ends_ns.items);
    free(sorted);
}
