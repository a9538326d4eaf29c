#include "exec/aggregate/holistic.h"

/* Whether some text of the group may spell a number that matters: to a call that reads numbers, or
 * because a cell may hold it too. */
static bool has_numbers_as_texts(const pfw_group_table *table, const pfw_state *state,
                                 const pfw_group_values *values)
{
    return values->texts.least <= values->texts.most && table->texts.has_numbers &&
           table->layout->input.items[state->column].type != PFW_TYPE_TEXT &&
           (state->needs_numbers || values->weight);
}

static pfw_status finalize_sorted(const pfw_holistic *holistic, const pfw_state *state,
                                  uint32_t group, pfw_sorted_values *spilled,
                                  pfw_result_row results, pfw_error *error)
{
    pfw_sorted_values *sorted = spilled;
    pfw_status status = pfw_sorted_values_add(&sorted, holistic->table, state, group, error);

    if (status == PFW_OK)
        status = pfw_sorted_values_finish(sorted, holistic->results, results, error);
    if (!spilled)
        pfw_sorted_values_close(sorted);
    return status;
}

pfw_status pfw_holistic_finalize(pfw_holistic *holistic, const pfw_state *state, uint32_t group,
                                 pfw_sorted_values *spilled, pfw_result_row results,
                                 pfw_error *error)
{
    const pfw_group_layout *layout = holistic->table->layout;
    pfw_group_values *values = &holistic->values;

    if (spilled || state->needs_sort)
        return finalize_sorted(holistic, state, group, spilled, results, error);
    if (!PFW_RESERVE(holistic->pairs, PFW_MOST_GATHERED))
        return pfw_fail_memory(error);

    values->log = pfw_state_log(holistic->table, state);
    values->group = group;
    values->pairs = holistic->pairs.items;
    if (state->type != &PFW_STATE_INTERVALS) {
        pfw_group_values_survey(values);
        if (values->overflows || has_numbers_as_texts(holistic->table, state, values))
            return finalize_sorted(holistic, state, group, NULL, results, error);
    }

    for (size_t call = 0; call < layout->grouping->call_count; call++) {
        pfw_cell *cell = &results.columns[call][results.row];

        if (layout->calls[call].states[0] != state)
            continue;
        holistic->call = &layout->grouping->calls[call];
        *cell = PFW_MISSING;
        if (!pfw_aggregate_definition_of(holistic->call->function)->select(holistic, cell))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}
