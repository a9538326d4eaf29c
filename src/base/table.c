#include "base/table.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/bytes.h"

typedef struct {
    pfw_table table; /* first, so that the two pointers convert */
    size_t row_capacity;
    PFW_ARRAY(pfw_bytes) lines;
    pfw_arena storage;
} owned_table;

static bool copy_columns(owned_table *owned, const pfw_column *columns, size_t count)
{
    pfw_column *copies = pfw_arena_array(&owned->storage, count, sizeof *copies);

    if (!copies)
        return false;
    owned->table.columns = copies;
    owned->table.column_count = count;

    for (size_t at = 0; at < count; at++) {
        copies[at].name = pfw_arena_copy(&owned->storage, pfw_bytes_of(columns[at].name));
        copies[at].type = columns[at].type;
        copies[at].approximate = columns[at].approximate;
        if (!copies[at].name)
            return false;
    }
    return true;
}

pfw_table *pfw_table_open(pfw_texts *texts, const pfw_column *columns, size_t column_count)
{
    owned_table *owned = calloc(1, sizeof *owned);

    if (!owned)
        return NULL;
    owned->table.texts = texts;
    if (copy_columns(owned, columns, column_count))
        return &owned->table;
    pfw_table_close(&owned->table);
    return NULL;
}

void pfw_table_close(pfw_table *table)
{
    owned_table *owned = (owned_table *)table;

    if (!table)
        return;
    for (size_t at = 0; at < table->column_count; at++)
        free(table->columns[at].cells);
    free(owned->lines.items);
    pfw_arena_free(&owned->storage);
    free(owned);
}

bool pfw_table_reserve(pfw_table *table, size_t row_count)
{
    owned_table *owned = (owned_table *)table;
    size_t capacity = row_count;

    if (row_count <= owned->row_capacity)
        return true;
    for (size_t at = 0; at < table->column_count; at++) {
        pfw_column *column = &table->columns[at];

        capacity = owned->row_capacity;
        column->cells = pfw_array_grow(column->cells, &capacity, row_count, sizeof(pfw_cell));
        if (capacity < row_count)
            return false;
    }
    owned->row_capacity = capacity;
    return true;
}

bool pfw_table_add_row(pfw_table *table, const pfw_cell *cells)
{
    if (!pfw_table_reserve(table, table->row_count + 1))
        return false;
    for (size_t at = 0; at < table->column_count; at++)
        table->columns[at].cells[table->row_count] = cells[at];
    table->row_count++;
    return true;
}

static bool append_lines(owned_table *owned, const pfw_table *batch)
{
    for (size_t row = 0; row < batch->row_count; row++) {
        pfw_bytes line = batch->lines[row];

        line.data = pfw_arena_copy(&owned->storage, line);
        if (!line.data || !PFW_PUSH(owned->lines, line))
            return false;
        owned->table.lines = owned->lines.items;
    }
    return true;
}

bool pfw_table_append(pfw_table *table, const pfw_table *batch)
{
    if (!pfw_table_reserve(table, table->row_count + batch->row_count))
        return false;
    if (batch->lines && !append_lines((owned_table *)table, batch))
        return false;

    for (size_t at = 0; batch->row_count && at < table->column_count; at++) {
        pfw_column *column = &table->columns[at];

        memcpy(column->cells + table->row_count, batch->columns[at].cells,
               batch->row_count * sizeof(pfw_cell));
        column->approximate |= batch->columns[at].approximate;
    }
    table->row_count += batch->row_count;
    return true;
}
