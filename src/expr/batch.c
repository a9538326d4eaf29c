#include "expr/batch.h"

pfw_status pfw_batch_flat_vector(pfw_batch *batch, size_t column, pfw_vector *vector,
                                 pfw_error *error)
{
    pfw_cell *cells;

    PFW_TRY(pfw_batch_vector(batch, column, vector, error));
    if (!vector->is_constant)
        return PFW_OK;
    if (!PFW_BATCH_ROOM(batch, cells, batch->count))
        return pfw_fail_memory(error);

    pfw_cell cell = vector->cells[0];
    for (size_t row = 0, count = batch->count; row < count; row++)
        cells[row] = cell;
    vector->cells = cells;
    vector->is_constant = false;
    return PFW_OK;
}

pfw_status pfw_batch_cells(pfw_batch *batch, size_t column, pfw_texts *pool, const pfw_cell **cells,
                           pfw_error *error)
{
    pfw_vector vector;
    pfw_cell *interned;

    PFW_TRY(pfw_batch_vector(batch, column, &vector, error));
    *cells = vector.cells;
    if (!vector.is_constant && !vector.scale &&
        (!(vector.kinds & PFW_CELLS_TEXTS) || vector.texts->pool == pool))
        return PFW_OK;

    if (!PFW_BATCH_ROOM(batch, interned, batch->count))
        return pfw_fail_memory(error);
    *cells = interned;
    return pfw_vector_intern(&vector, batch->count, pool, interned, error);
}
