#include "exec/aggregate/sorted_values.h"

#include "exec/aggregate/peak.h"
#include "exec/rows_batch.h"
#include "exec/sort.h"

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
    PFW_ARRAY(pfw_fold) folds; /* of the calls that use the state, in their order */
    pfw_any_value value;       /* the last one, which the folds have yet to take */
    pfw_buffer value_text;
    uint64_t value_weight;
    int64_t busy_until_ns;
    uint64_t busy_ns;
    pfw_peak peak;
};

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

static bool fold_value(pfw_sorted_values *self)
{
    for (size_t at = 0; self->value_weight && at < self->folds.count; at++) {
        pfw_fold *fold = &self->folds.items[at];

        if (!pfw_aggregate_definition_of(fold->call->function)
                 ->fold(fold, &self->value, self->value_weight))
            return false;
    }
    return true;
}

static bool take_value(pfw_sorted_values *self, pfw_any_value value, uint64_t weight)
{
    if (self->value_weight && pfw_any_value_compare(&value, &self->value) == 0) {
        self->value_weight += weight;
        return true;
    }
    if (!fold_value(self))
        return false;

    self->value_text.length = 0;
    if (!value.is_number)
        pfw_buffer_add(&self->value_text, value.text);
    self->value = value;
    self->value.text = pfw_buffer_bytes(&self->value_text);
    self->value_weight = weight;
    return !self->value_text.failed;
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

        if (self->state->type == &PFW_STATE_INTERVALS) {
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
    /* Reals are logged as their ranks, which sort as integers. */
    pfw_type type = pfw_state_has_reals(layout, state) ? PFW_TYPE_COUNT
                                                       : layout->input.items[state->column].type;

    *self = (pfw_sorted_values){
        .sink = {.methods = &methods, .execution = &self->execution, .wants_order = true},
        .execution = *shared,
        .columns = {{.name = "value", .type = type}, {.name = "weight", .type = PFW_TYPE_COUNT}},
        .sorting = {.keys = &ascending, .key_count = 1, .limit = UINT64_MAX},
        .layout = layout,
        .state = state,
        .busy_until_ns = INT64_MIN};
    self->execution.threads = 1;
    self->execution.memory_bytes = pfw_group_layout_share(layout) / layout->state_count;
    self->execution.stats = &self->stats;

    pfw_operator *sort;
    PFW_TRY(pfw_sort_open(&self->execution, (pfw_schema){self->columns, COLUMN_COUNT},
                          &self->sorting, &sort, error));
    sort->next = &self->sink;
    self->sort = sort;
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

static bool start_folds(pfw_sorted_values *self, pfw_group_texts *texts)
{
    const pfw_grouping *grouping = self->layout->grouping;

    for (size_t at = 0; at < grouping->call_count; at++) {
        const pfw_aggregate_call *call = &grouping->calls[at];
        pfw_cell first = pfw_aggregate_definition_of(call->function)->is_count ? 0 : PFW_MISSING;

        if (self->layout->calls[at].states[0] == self->state &&
            !PFW_PUSH(self->folds, (pfw_fold){call, self->total_weight, texts, first, 0}))
            return false;
    }
    return true;
}

pfw_status pfw_sorted_values_finish(pfw_sorted_values *sorted, pfw_group_texts *texts,
                                    pfw_result_row results, pfw_error *error)
{
    if (!start_folds(sorted, texts))
        return pfw_fail_memory(error);
    PFW_TRY(sorted->sort->methods->finish(sorted->sort, error));
    if (!fold_value(sorted))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < sorted->folds.count; at++) {
        pfw_fold fold = sorted->folds.items[at];

        if (fold.call->function == PFW_AGGREGATE_PEAK)
            fold.result = (pfw_cell)sorted->peak.ends_ns.count;
        if (fold.call->function == PFW_AGGREGATE_BUSY &&
            (fold.result = pfw_group_texts_add_wide(texts, sorted->busy_ns)) == PFW_MISSING)
            return pfw_fail_memory(error);
        results.columns[fold.call - sorted->layout->grouping->calls][results.row] = fold.result;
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
    free(sorted->folds.items);
    pfw_buffer_free(&sorted->value_text);
    free(sorted->peak.ends_ns.items);
    free(sorted);
}
