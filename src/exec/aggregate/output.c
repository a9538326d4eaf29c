#include "exec/aggregate/output.h"

#include "exec/aggregate/holistic.h"
#include "exec/rows_batch.h"

typedef struct {
    const pfw_finished_groups *groups;
    const pfw_group_table *table;
    const pfw_group_layout *layout;
    pfw_group_texts results; /* the aggregates' texts, unless they are lasting */
    pfw_cell **cells;        /* by call */
} output;

static pfw_status finalize_call(output *self, size_t call, pfw_error *error)
{
    const pfw_finished_groups *groups = self->groups;
    pfw_finalizer finalizer = {
        .table = self->table,
        .states = self->layout->calls[call].states,
        .type = groups->aggregate->output.items[self->layout->key_count + call].type,
        .first = groups->first,
        .count = groups->count,
        .texts = &self->results};

    pfw_aggregate_definition_of(self->layout->grouping->calls[call].function)
        ->finalize(&finalizer, self->cells[call]);
    return finalizer.failed ? pfw_fail_memory(error) : PFW_OK;
}

/* From what a log holds in place of values, to the column's own. */
static void restore_results(const output *self, const pfw_state *state, size_t call)
{
    pfw_aggregate_function function = self->layout->grouping->calls[call].function;
    const int64_t *text_counts = self->table->distinct[state - self->layout->states].counts;
    bool holds_bins = state->type == &PFW_STATE_BINS;
    bool holds_ranks = pfw_state_has_reals(self->layout, state) &&
                       !pfw_aggregate_definition_of(function)->is_count;
    pfw_cell *cells = self->cells[call];

    for (size_t row = 0; row < self->groups->count; row++) {
        if (text_counts && function == PFW_AGGREGATE_DISTINCT)
            cells[row] += text_counts[self->groups->first + row];
        else if (holds_bins && cells[row] != PFW_MISSING)
            cells[row] = pfw_sketch_middle((int32_t)cells[row]);
        else if (holds_ranks)
            cells[row] = pfw_rank_of_real(cells[row]);
    }
}

static pfw_status finalize_logs(output *self, pfw_error *error)
{
    const pfw_finished_groups *groups = self->groups;
    pfw_holistic holistic = {self->table, &self->results, .values.threads = groups->threads};
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < self->layout->state_count; at++) {
        const pfw_state *state = &self->layout->states[at];

        for (size_t row = 0; status == PFW_OK && pfw_state_has_log(state) && row < groups->count;
             row++) {
            uint32_t group = (uint32_t)(groups->first + row);

            status = pfw_holistic_finalize(&holistic, state, group,
                                           groups->spilled && !group ? groups->spilled[at] : NULL,
                                           (pfw_result_row){self->cells, row}, error);
        }
    }
    free(holistic.pairs.items);
    return status;
}

static pfw_status finalize(output *self, pfw_arena *scratch, pfw_error *error)
{
    size_t call_count = self->layout->grouping->call_count;

    self->cells = (pfw_cell **)pfw_arena_room(scratch, call_count, sizeof *self->cells);
    for (size_t call = 0; call < call_count; call++) {
        if (!self->cells ||
            !(self->cells[call] = pfw_arena_room(scratch, self->groups->count, sizeof(pfw_cell))))
            return pfw_fail_memory(error);
    }

    PFW_TRY(finalize_logs(self, error));
    for (size_t call = 0; call < call_count; call++) {
        const pfw_state *state = self->layout->calls[call].states[0];

        if (pfw_state_has_log(state))
            restore_results(self, state, call);
        else
            PFW_TRY(finalize_call(self, call, error));
    }
    return PFW_OK;
}

static pfw_cell *key_cells(const output *self, size_t key)
{
    pfw_cell *cells = self->table->groups.columns[key] + self->groups->first;
    int64_t width = self->layout->grouping->keys[key].bucket_ns;

    for (size_t row = 0; width > 0 && row < self->groups->count; row++) {
        if (pfw_cell_is_integer(cells[row]))
            cells[row] = (pfw_cell)PFW_MAX((pfw_wide)cells[row] * width, PFW_LEAST_INTEGER);
    }
    return cells;
}

static pfw_vector vector_of(const output *self, size_t column)
{
    const pfw_group_layout *layout = self->layout;
    pfw_type type = self->groups->aggregate->output.items[column].type;
    const pfw_text_list *list = &self->results.own;
    const pfw_cell *cells;

    if (column < layout->key_count) {
        cells = key_cells(self, column);
        list = pfw_group_texts_list(&self->table->texts, layout->cell_columns[column]);
    } else {
        const pfw_state *state = layout->calls[column - layout->key_count].states[0];

        cells = self->cells[column - layout->key_count];
        if (type == PFW_TYPE_TEXT && state->type->holds_cell)
            list = pfw_group_texts_list(&self->results, state->column);
    }
    return pfw_type_is_real(type) ? pfw_vector_of(cells, NULL)
                                  : pfw_vector_measured(cells, self->groups->count, list);
}

pfw_status pfw_groups_output(const pfw_finished_groups *groups, const pfw_task *task,
                             pfw_arena *scratch, pfw_error *error)
{
    output self = {.groups = groups, .table = groups->table, .layout = groups->table->layout};
    size_t width = groups->aggregate->output.count;

    PFW_TRY(pfw_run_check_cancelled(self.layout->execution->run, error));
    pfw_arena_clear(scratch);
    pfw_group_texts_start(&self.results, self.layout);

    pfw_vector *vectors = pfw_arena_room(scratch, width, sizeof *vectors);
    pfw_status status = vectors ? finalize(&self, scratch, error) : pfw_fail_memory(error);

    for (size_t column = 0; status == PFW_OK && column < width; column++)
        vectors[column] = vector_of(&self, column);

    pfw_rows rows = {.vectors = vectors, .column_count = width, .count = groups->count};
    if (status == PFW_OK)
        status = pfw_push_rows(groups->aggregate->next, task, &rows, scratch, error);
    pfw_group_texts_free(&self.results);
    return status;
}
