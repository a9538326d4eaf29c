#include "exec/rows_batch.h"

enum {
    TABLE_BATCH_ROWS = 4096
};

typedef struct {
    pfw_batch batch;
    const pfw_rows *rows;
    uint32_t *kept; /* places in rows */
    bool is_narrowed;
} rows_batch;

static pfw_status load_vector(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    const rows_batch *self = (rows_batch *)batch;
    pfw_cell *cells;

    *vector = self->rows->vectors[column];
    if (!self->is_narrowed || vector->is_constant)
        return PFW_OK;
    if (!PFW_BATCH_ROOM(batch, cells, batch->count))
        return pfw_fail_memory(error);

    for (size_t row = 0; row < batch->count; row++)
        cells[row] = vector->cells[self->kept[row]];
    vector->cells = cells;
    return PFW_OK;
}

static void keep(pfw_batch *batch, const uint32_t *positions, size_t count)
{
    rows_batch *self = (rows_batch *)batch;

    for (size_t row = 0; row < count; row++)
        self->kept[row] = self->is_narrowed ? self->kept[positions[row]] : positions[row];
    self->is_narrowed = true;
    batch->count = count;
}

static pfw_status load_lines(pfw_batch *batch, const pfw_bytes **lines, pfw_error *error)
{
    const rows_batch *self = (rows_batch *)batch;
    pfw_bytes *kept;

    *lines = self->rows->lines;
    if (!self->is_narrowed || !*lines)
        return PFW_OK;
    if (!PFW_BATCH_ROOM(batch, kept, batch->count))
        return pfw_fail_memory(error);

    for (size_t row = 0; row < batch->count; row++)
        kept[row] = self->rows->lines[self->kept[row]];
    *lines = kept;
    return PFW_OK;
}

pfw_status pfw_push_rows(pfw_operator *into, const pfw_task *task, const pfw_rows *rows,
                         pfw_arena *scratch, pfw_error *error)
{
    static const pfw_batch_methods methods = {
        .vector = load_vector, .keep = keep, .lines = load_lines};
    rows_batch self = {.batch = {.methods = &methods,
                                 .count = rows->count,
                                 .pool = pfw_run_texts(into->execution->run),
                                 .scratch = scratch},
                       .rows = rows};

    PFW_TRY(pfw_run_check_cancelled(into->execution->run, error));
    if (!PFW_BATCH_ROOM(&self.batch, self.kept, rows->count))
        return pfw_fail_memory(error);
    return into->methods->push(into, task, &self.batch, error);
}

typedef struct {
    pfw_operator *into;
    const pfw_table *table;
} table_source;

static pfw_status push_slice(void *context, const pfw_task *task, pfw_error *error)
{
    const table_source *source = context;
    size_t first = task->item * TABLE_BATCH_ROWS;
    size_t count = PFW_MIN(source->table->row_count - first, (size_t)TABLE_BATCH_ROWS);
    pfw_arena scratch = {0};
    pfw_rows rows;
    pfw_status status = pfw_rows_of_table(&rows, source->table, first, count, &scratch, error);

    if (status == PFW_OK)
        status = pfw_push_rows(source->into, task, &rows, &scratch, error);
    pfw_arena_free(&scratch);
    return status;
}

pfw_status pfw_push_table(pfw_operator *into, const pfw_table *table, pfw_error *error)
{
    table_source source = {.into = into, .table = table};
    size_t count = (table->row_count + TABLE_BATCH_ROWS - 1) / TABLE_BATCH_ROWS;

    return pfw_parallel(into->execution->threads, count, push_slice, &source, error);
}
