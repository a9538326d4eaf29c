#include "context/period_column.h"

static const pfw_period_list *list_of(const pfw_derived_column *self, const pfw_derived_node *node)
{
    return pfw_periods_of(((const pfw_period_column *)self)->periods, node->series);
}

static bool summarise(const pfw_derived_column *self, const void *state,
                      const pfw_derived_node *node, pfw_column_summary *summary)
{
    pfw_period_bounds bounds = pfw_period_list_bounds(list_of(self, node), node->summary->entry.ts);

    (void)state;
    *summary = pfw_derived_summary(bounds.has_missing);
    summary->flags |= PFW_COLUMN_HAS_NUMBERS;
    summary->numbers = bounds.numbers;
    return bounds.numbers.least <= bounds.numbers.most;
}

static pfw_status read_numbers(const pfw_derived_column *self, void *state,
                               const pfw_derived_rows *rows, pfw_cell *cells, pfw_error *error)
{
    size_t distinct = rows->starts.is_constant ? 1 : rows->count;

    (void)state;
    (void)error;
    pfw_period_list_number(list_of(self, &rows->node), rows->starts.cells, distinct, cells);
    for (size_t row = distinct; row < rows->count; row++)
        cells[row] = cells[0];
    return PFW_OK;
}

pfw_status pfw_period_column_find(pfw_period_column *column, pfw_run *run, pfw_field_id field,
                                  pfw_error *error)
{
    static const pfw_derived_methods methods = {.summarise = summarise, .read = read_numbers};

    column->base =
        (pfw_derived_column){&methods, .needs = PFW_PERIOD_SERIES_FIELDS, .wants_starts = true};
    return pfw_periods_find(run, field, &column->periods, error);
}
