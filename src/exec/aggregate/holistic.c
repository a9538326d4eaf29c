#include "exec/aggregate/holistic.h"

#include "exec/aggregate/busy.h"
#include "exec/aggregate/distinct_values.h"
#include "exec/aggregate/percentiles.h"

static bool measure_busy(pfw_holistic *holistic, const pfw_group_values *values, pfw_cell *cell)
{
    uint64_t busy_ns;

    if (!pfw_busy_time(values->log, values->group, &holistic->pairs, holistic->threads, &busy_ns))
        return false;
    *cell = pfw_group_texts_add_wide(holistic->results, busy_ns);
    return *cell != PFW_MISSING;
}

/* False if memory is short. */
static bool finalize_call(pfw_holistic *holistic, pfw_group_values *values,
                          const pfw_aggregate_call *call, pfw_cell *cell)
{
    if (call->function == PFW_AGGREGATE_BUSY)
        return measure_busy(holistic, values, cell);
    if (call->function == PFW_AGGREGATE_PEAK)
        return pfw_busy_peak(values->log, values->group, &holistic->pairs, holistic->threads, cell);
    if (call->function == PFW_AGGREGATE_DISTINCT)
        return pfw_distinct_values_count(values, cell);
    if (!values->weight)
        return true;

    *cell = pfw_percentile_select(values, call->percentile);
    if (values->scale)
        *cell =
            pfw_group_texts_add_number(holistic->results, pfw_decimal_scaled(*cell, values->scale));
    return *cell != PFW_MISSING;
}

/* Whether some text of the group may spell a number that matters: to a percentile, or because a
 * cell may hold it too. */
static bool has_numbers_as_texts(const pfw_group_table *table, const pfw_state *state,
                                 const pfw_group_values *values)
{
    const pfw_group_layout *layout = table->layout;
    bool has_percentile = false;

    if (values->texts.least > values->texts.most || !table->texts.has_numbers ||
        layout->input.items[state->column].type == PFW_TYPE_TEXT)
        return false;
    for (size_t call = 0; call < layout->grouping->call_count; call++)
        has_percentile |= &layout->states[layout->calls[call].state] == state &&
                          layout->grouping->calls[call].function == PFW_AGGREGATE_PERCENTILE;
    return has_percentile || values->weight;
}

static pfw_status finalize_sorted(const pfw_holistic *holistic, const pfw_state *state,
                                  uint32_t group, pfw_sorted_values *spilled, pfw_cell *cells,
                                  pfw_error *error)
{
    pfw_sorted_values *sorted = spilled;
    pfw_status status = pfw_sorted_values_add(&sorted, holistic->table, state, group, error);

    if (status == PFW_OK)
        status = pfw_sorted_values_finish(sorted, holistic->results, cells, error);
    if (!spilled)
        pfw_sorted_values_close(sorted);
    return status;
}

pfw_status pfw_holistic_finalize(pfw_holistic *holistic, const pfw_state *state, uint32_t group,
                                 pfw_sorted_values *spilled, pfw_cell *cells, pfw_error *error)
{
    const pfw_group_layout *layout = holistic->table->layout;
    pfw_group_values values;

    if (spilled)
        return finalize_sorted(holistic, state, group, spilled, cells, error);
    if (!PFW_RESERVE(holistic->pairs, PFW_MOST_GATHERED))
        return pfw_fail_memory(error);

    values.log = pfw_state_log(holistic->table, state);
    values.group = group;
    values.threads = holistic->threads;
    values.pairs = holistic->pairs.items;
    if (state->kind != PFW_STATE_INTERVALS) {
        pfw_group_values_survey(&values);
        if (values.overflows || has_numbers_as_texts(holistic->table, state, &values))
            return finalize_sorted(holistic, state, group, NULL, cells, error);
    }

    for (size_t call = 0; call < layout->grouping->call_count; call++) {
        if (&layout->states[layout->calls[call].state] == state &&
            !finalize_call(holistic, &values, &layout->grouping->calls[call], &cells[call]))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}
