#include "exec/aggregate/states.h"

#include "exec/field_statistics.h"
#include "expr/filter.h"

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

static pfw_status add_to_log(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                             const pfw_vector *vector, pfw_error *error)
{
    pfw_value_log *log = pfw_state_log(table, state);
    pfw_values values = {vector->cells, rows->weights, rows->count, vector->scale, rows->groups, 0};

    if (!rows->run_count)
        pfw_value_log_add(log, table->groups.count, &values);
    for (size_t run = 0; run < rows->run_count; run++) {
        size_t first = pfw_first_row_of_run(rows, run);

        values = (pfw_values){.cells = vector->cells + first,
                              .weights = rows->weights ? rows->weights + first : NULL,
                              .count = rows->run_ends[run] - first,
                              .scale = vector->scale,
                              .group = rows->run_groups[run]};
        pfw_value_log_add(log, table->groups.count, &values);
    }
    return log->failed ? pfw_fail_memory(error) : PFW_OK;
}

const pfw_state_type PFW_STATE_VALUES = {.add = add_to_log};
const pfw_state_type PFW_STATE_BINS = {.statistic = PFW_HAS_BINS, .add = add_to_log};
const pfw_state_type PFW_STATE_INTERVALS = {.add = add_to_log};

static unsigned field_bit(const pfw_group_layout *layout, size_t column)
{
    const pfw_field *field = column == PFW_NO_COLUMN ? NULL : layout->input.items[column].field;

    return field ? PFW_FIELD_BIT(field->id) : 0;
}

/* The total that can stand in for a state's values, or PFW_TOTALLED_COUNT. */
static pfw_totalled total_of(const pfw_group_layout *layout, const pfw_state *state)
{
    unsigned field = field_bit(layout, state->column);

    if (field == PFW_FIELD_BIT(PFW_FIELD_DUR) && state->type == &PFW_STATE_MAX)
        return PFW_TOTALLED_DUR_MOST;
    if (field == PFW_FIELD_BIT(PFW_FIELD_DUR) && state->type == &PFW_STATE_SUM)
        return PFW_TOTALLED_DUR_SUM;
    if (field == PFW_FIELD_BIT(PFW_FIELD_SIZE) && state->type == &PFW_STATE_SUM)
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

const int64_t *pfw_state_totals(const pfw_group_layout *layout, const pfw_state *state,
                                const pfw_batch *batch)
{
    pfw_totalled total = batch->weights ? total_of(layout, state) : PFW_TOTALLED_COUNT;

    return total < PFW_TOTALLED_COUNT ? batch->totals[total] : NULL;
}

pfw_status pfw_state_add_totals(pfw_group_table *table, const pfw_state *state,
                                pfw_grouped_rows *rows, const int64_t *totals, pfw_error *error)
{
    int64_t *const *words = pfw_state_words(table, state);
    const uint32_t *groups = pfw_groups_by_row(rows);

    if (state->type == &PFW_STATE_MAX)
        return state->type->merge(table, state, groups,
                                  (pfw_partial_states){.words = &totals, .count = rows->count},
                                  error);
    for (size_t row = 0, count = rows->count; row < count; row++)
        pfw_add_to_sum(words, groups[row], totals[row], rows->weights[row]);
    return PFW_OK;
}

pfw_status pfw_states_merge(pfw_group_table *table, const uint32_t *groups,
                            pfw_partial_states partial, pfw_error *error)
{
    for (size_t at = 0; at < table->layout->state_count; at++) {
        const pfw_state *state = &table->layout->states[at];
        pfw_partial_states own = {partial.words + state->first_word, partial.count, partial.rests};

        if (state->type->merge)
            PFW_TRY(state->type->merge(table, state, groups, own, error));
    }
    return PFW_OK;
}
