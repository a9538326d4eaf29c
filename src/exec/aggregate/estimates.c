#include "exec/aggregate/estimates.h"

static bool is_unknown(pfw_field_id field, unsigned flags)
{
    return pfw_field_needs_single_calls(field) ||
           (field == PFW_FIELD_FILE && !(flags & PFW_SERIES_HAS_FILE));
}

static bool is_mean(pfw_field_id field, unsigned flags)
{
    return (field == PFW_FIELD_DUR && (flags & PFW_SERIES_HAS_DUR)) ||
           (field == PFW_FIELD_SIZE && (flags & PFW_SERIES_HAS_SIZE));
}

static unsigned of_key(const pfw_field *field, unsigned flags)
{
    if (field && is_unknown(field->id, flags))
        return PFW_CALLS_DROPPED;
    return field && is_mean(field->id, flags) ? PFW_CALLS_ESTIMATED : 0;
}

static unsigned of_call(pfw_aggregate_function function, const pfw_field *field, unsigned flags)
{
    if (field && is_unknown(field->id, flags))
        return PFW_CALLS_LEFT_OUT;
    if (!field || !is_mean(field->id, flags))
        return 0;

    bool is_recorded = pfw_aggregate_definition_of(function)->recorded_suffix;
    bool is_rough = field->id == PFW_FIELD_SIZE && (flags & PFW_SERIES_ROUGH_SIZE);

    return is_rough || !is_recorded ? PFW_CALLS_ESTIMATED : 0;
}

/* A computed value is left out of all aggregates or of none, so that those of one row agree. */
static unsigned of_operands(const pfw_plan_column *column, unsigned flags)
{
    unsigned treatment = 0;

    for (size_t at = 0; at < column->operand_count; at++)
        treatment |= of_key(column->operands[at]->field, flags);
    return treatment;
}

unsigned pfw_column_treatment(const pfw_group_layout *layout, size_t column, unsigned flags)
{
    const pfw_plan_column *input = layout->input.items;

    if (!(flags & PFW_SERIES_AGGREGATED))
        return 0;
    if (column < layout->key_count) {
        const pfw_plan_column *key = &input[layout->grouping->keys[column].column];

        return of_key(key->field, flags) | of_operands(key, flags);
    }

    const pfw_aggregate_call *call = &layout->grouping->calls[column - layout->key_count];

    if (call->measure)
        return PFW_CALLS_ESTIMATED;
    if (call->column == PFW_NO_COLUMN)
        return 0;
    return of_call(call->function, input[call->column].field, flags) |
           of_operands(&input[call->column], flags);
}

unsigned pfw_series_treatment(const pfw_group_layout *layout, unsigned flags)
{
    unsigned treatment = 0;

    if (!(flags & PFW_SERIES_AGGREGATED))
        return 0;
    for (size_t column = 0; column < layout->key_count + layout->grouping->call_count; column++)
        treatment |= pfw_column_treatment(layout, column, flags);
    return treatment & PFW_CALLS_DROPPED ? PFW_CALLS_DROPPED | PFW_CALLS_LEFT_OUT : treatment;
}

void pfw_estimates_note(pfw_estimates *estimates, unsigned treatment, unsigned flags,
                        uint64_t calls)
{
    if (treatment & PFW_CALLS_LEFT_OUT)
        estimates->left_out += calls;
    if (treatment & PFW_CALLS_ESTIMATED)
        pfw_estimates_merge(estimates, (pfw_estimates){.estimated = calls, .flags = flags});
}

void pfw_estimates_merge(pfw_estimates *into, pfw_estimates from)
{
    into->left_out += from.left_out;
    into->estimated += from.estimated;
    into->flags |= from.flags;
}
