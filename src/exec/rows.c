#include "exec/rows.h"

#include "base/error.h"
#include "base/table.h"

pfw_status pfw_rows_of_table(pfw_rows *rows, const pfw_table *table, size_t first, size_t count,
                             pfw_arena *storage, pfw_error *error)
{
    pfw_vector *vectors = pfw_arena_room(storage, table->column_count, sizeof *vectors);
    pfw_text_list *texts = pfw_arena_room(storage, 1, sizeof *texts);

    if (!vectors || !texts)
        return pfw_fail_memory(error);
    *texts = pfw_text_list_of_pool(table->texts, false);
    for (size_t at = 0; at < table->column_count; at++) {
        const pfw_column *column = &table->columns[at];

        vectors[at] = pfw_vector_of(count ? column->cells + first : NULL,
                                    pfw_type_is_real(column->type) ? NULL : texts);
    }

    *rows = (pfw_rows){.columns = table->columns,
                       .vectors = vectors,
                       .column_count = table->column_count,
                       .count = count,
                       .first_row = first,
                       .pool = table->texts};
    return PFW_OK;
}

static bool is_interned(const pfw_vector *vector, const pfw_texts *pool)
{
    return !vector->is_constant && !vector->scale &&
           (!(vector->kinds & PFW_CELLS_TEXTS) || vector->texts->pool == pool);
}

pfw_status pfw_rows_intern(const pfw_rows *rows, pfw_texts *pool, pfw_arena *storage,
                           pfw_table *table, pfw_error *error)
{
    pfw_column *columns = pfw_arena_room(storage, rows->column_count, sizeof *columns);

    if (!columns)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < rows->column_count; at++) {
        columns[at] = rows->columns[at];
        columns[at].cells = (pfw_cell *)rows->vectors[at].cells;
        if (is_interned(&rows->vectors[at], pool))
            continue;

        columns[at].cells = pfw_arena_room(storage, rows->count, sizeof(pfw_cell));
        if (!columns[at].cells)
            return pfw_fail_memory(error);
        PFW_TRY(pfw_vector_intern(&rows->vectors[at], rows->count, pool, columns[at].cells, error));
    }

    *table = (pfw_table){.columns = columns,
                         .column_count = rows->column_count,
                         .row_count = rows->count,
                         .lines = (pfw_bytes *)rows->lines,
                         .texts = pool,
                         .first_row = rows->first_row};
    return PFW_OK;
}

pfw_status pfw_rows_append(const pfw_rows *rows, pfw_table *table, pfw_error *error)
{
    pfw_arena storage = {0};
    pfw_table batch;
    pfw_status status = pfw_rows_intern(rows, table->texts, &storage, &batch, error);

    if (status == PFW_OK && !pfw_table_append(table, &batch))
        status = pfw_fail_memory(error);
    pfw_arena_free(&storage);
    return status;
}
