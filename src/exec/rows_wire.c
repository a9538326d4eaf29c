#include "exec/rows_wire.h"

#include "expr/text_array.h"

static pfw_status put_vector(pfw_buffer *out, const pfw_vector *vector, size_t row_count,
                             pfw_text_cache *cache, pfw_error *error)
{
    size_t count = vector->is_constant ? 1 : row_count;
    bool has_texts = vector->kinds & PFW_CELLS_TEXTS;

    pfw_text_cache_reset(cache);
    if (has_texts)
        PFW_TRY(pfw_text_cache_add(cache, vector, count, error));
    pfw_put_unsigned(out, vector->is_constant);
    pfw_put_unsigned(out, (uint64_t)vector->scale);
    pfw_put_strings(out, cache->texts.items, cache->texts.count);

    char *room = pfw_buffer_room(out, count * sizeof(pfw_cell));

    if (!room)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = vector->cells[row];

        if (has_texts && pfw_cell_is_text(cell))
            cell = PFW_FIRST_TEXT + cache->numbers.items[row];
        pfw_store_u64(room + row * sizeof cell, (uint64_t)cell);
    }
    out->length += count * sizeof(pfw_cell);
    return PFW_OK;
}

pfw_status pfw_rows_put(pfw_buffer *out, const pfw_rows *rows, pfw_text_cache *cache,
                        pfw_error *error)
{
    pfw_put_unsigned(out, rows->count);
    pfw_put_unsigned(out, rows->column_count);
    for (size_t at = 0; at < rows->column_count; at++)
        PFW_TRY(put_vector(out, &rows->vectors[at], rows->count, cache, error));
    pfw_put_strings(out, rows->lines, rows->lines ? rows->count : 0);
    return pfw_buffer_status(out, error);
}

/* NULL if memory is short. */
static pfw_bytes *get_texts(pfw_wire *in, size_t *count, pfw_arena *storage)
{
    *count = pfw_get_count(in);

    pfw_bytes *texts = pfw_arena_room(storage, *count, sizeof *texts);

    for (size_t at = 0; texts && at < *count; at++)
        texts[at] = pfw_get_string(in);
    return texts;
}

static bool get_vector(pfw_wire *in, pfw_vector *vector, size_t row_count, pfw_arena *storage)
{
    bool is_constant = pfw_get_unsigned(in);
    int scale = (int)pfw_get_unsigned(in);
    size_t count = is_constant ? 1 : row_count;
    size_t text_count;
    const pfw_bytes *texts = get_texts(in, &text_count, storage);
    pfw_text_array *array = pfw_arena_room(storage, 1, sizeof *array);
    pfw_cell *cells = pfw_arena_room(storage, count, sizeof *cells);
    pfw_bytes stored = pfw_get_bytes(in, count * sizeof *cells);

    if (!texts || !array || !cells || in->failed)
        return false;
    for (size_t row = 0; row < count; row++)
        cells[row] = (pfw_cell)pfw_load_u64(stored.data + row * sizeof *cells);

    *array = pfw_text_array_of(texts, text_count);
    *vector = pfw_vector_of(cells, text_count ? &array->list : NULL);
    vector->is_constant = is_constant;
    vector->scale = scale;
    return true;
}

pfw_status pfw_rows_get(pfw_wire *in, pfw_rows *rows, pfw_arena *storage, pfw_error *error)
{
    size_t line_count;

    *rows = (pfw_rows){.count = (size_t)pfw_get_unsigned(in)};
    rows->column_count = pfw_get_count(in);

    pfw_vector *vectors = pfw_arena_room(storage, rows->column_count, sizeof *vectors);

    for (size_t at = 0; vectors && at < rows->column_count; at++) {
        if (!get_vector(in, &vectors[at], rows->count, storage))
            return pfw_fail_memory(error);
    }

    const pfw_bytes *lines = get_texts(in, &line_count, storage);

    rows->vectors = vectors;
    rows->lines = line_count ? lines : NULL;
    return vectors && lines ? PFW_OK : pfw_fail_memory(error);
}
