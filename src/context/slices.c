#include "context/slices.h"

#include "trace/roles.h"

enum {
    TS,
    DUR,
    CHROME_PHASE
};

void pfw_slice_fields(pfw_field *fields)
{
    static const pfw_field_id of_series[] = {PFW_FIELD_NAME, PFW_FIELD_CAT, PFW_FIELD_UNIT,
                                             PFW_FIELD_TRACE, PFW_PROCESS_FIELDS};

    fields[TS] = pfw_field_of(PFW_FIELD_TS);
    fields[DUR] = pfw_field_of(PFW_FIELD_DUR);
    fields[CHROME_PHASE] = pfw_field_named("args.ph");
    for (size_t at = 0; at < PFW_COUNT_OF(of_series); at++)
        fields[CHROME_PHASE + 1 + at] = pfw_field_of(of_series[at]);
}

/* pfw-import keeps the phase with which an async span began. */
static pfw_status find_async(pfw_batch *batch, size_t column, pfw_slice_columns *columns,
                             pfw_error *error)
{
    pfw_vector vector;
    const pfw_cell *phases;
    bool *are_async;

    PFW_TRY(pfw_batch_vector(batch, column, &vector, error));
    if (!(vector.kinds & PFW_CELLS_TEXTS))
        return PFW_OK;
    PFW_TRY(pfw_batch_cells(batch, column, batch->pool, &phases, error));
    if (!PFW_BATCH_ROOM(batch, are_async, batch->count))
        return pfw_fail_memory(error);

    for (size_t row = 0; row < batch->count; row++)
        are_async[row] = pfw_cell_is(batch->pool, phases[row], "b") ||
                         pfw_cell_is(batch->pool, phases[row], "S");
    columns->are_async = are_async;
    return PFW_OK;
}

pfw_status pfw_slice_columns_load(pfw_batch *batch, size_t first_column, pfw_slice_columns *columns,
                                  pfw_error *error)
{
    pfw_vector starts;
    pfw_vector durations;

    PFW_TRY(pfw_batch_flat_vector(batch, first_column + TS, &starts, error));
    PFW_TRY(pfw_batch_flat_vector(batch, first_column + DUR, &durations, error));
    *columns =
        (pfw_slice_columns){pfw_slice_of_series(batch->pool, batch->parts->series),
                            .is_outer_first = batch->parts->series->flags & PFW_SERIES_OUTER_FIRST,
                            .starts = starts.cells, .durations = durations.cells};
    PFW_TRY(pfw_batch_addresses(batch, &columns->addresses, error));
    return find_async(batch, first_column + CHROME_PHASE, columns, error);
}
