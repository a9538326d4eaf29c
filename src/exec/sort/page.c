#include "exec/sort/page.h"

/* A column's flags, above its PFW_CELLS_*. */
enum {
    HAS_MISSING = 1 << 3,
    IS_IN_THOUSANDS = 1 << 4,
    HAS_OWN_TEXTS = 1 << 5,
};

enum {
    WORD_BYTES = sizeof(uint64_t)
};

typedef struct {
    pfw_text_list list;
    const char *ends;
    pfw_bytes bytes;
} page_texts;

typedef struct {
    page_texts texts;
    pfw_coding coding;
    size_t width; /* of a code, in bytes */
    const char *codes;
} page_column;

struct pfw_page_reader {
    const pfw_sort_layout *layout;
    size_t row_count;
    pfw_vector *vectors;
    page_column *columns;
    page_texts lines;
    pfw_arena storage;
};

static size_t width_of(pfw_coding coding)
{
    return (pfw_coding_bits(coding) + 7) / 8;
}

static pfw_status fail_damaged(pfw_error *error)
{
    return pfw_fail(error, PFW_SYSTEM, "the stored rows of a sort are damaged");
}

/* Writes all of a column but its texts. Each code is stored as a whole word, whose high bytes the
 * next one overwrites. */
static void write_cells(const pfw_vector *vector, unsigned flags, pfw_coding coding,
                        const uint64_t *order, size_t count, pfw_buffer *out)
{
    const pfw_cell *cells = vector->cells;
    size_t width = width_of(coding);

    pfw_put_unsigned(out, vector->kinds | flags | (coding.has_missing ? HAS_MISSING : 0) |
                              (coding.is_in_thousands ? IS_IN_THOUSANDS : 0));
    pfw_put_unsigned(out, (uint64_t)vector->scale);
    pfw_put_fixed(out, (uint64_t)coding.least);
    pfw_put_unsigned(out, coding.last_code);

    char *room = width ? pfw_buffer_room(out, count * width + WORD_BYTES) : NULL;
    if (!room)
        return;
#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++) {
        pfw_cell cell = cells[(uint32_t)order[at]];
        bool is_missing = coding.has_missing && cell == PFW_MISSING;

        pfw_store_u64(room + at * width,
                      is_missing ? coding.last_code + 1 : pfw_code_of(coding, cell));
    }
    out->length += count * width;
}

/* Writes the texts that the low halves of places name. */
static void write_texts(const pfw_bytes *texts, const uint64_t *places, size_t count,
                        pfw_buffer *out)
{
    uint64_t end = 0;

    pfw_put_unsigned(out, count);
    for (size_t at = 0; at < count; at++) {
        __builtin_prefetch(texts[(uint32_t)places[at]].data);
        end += texts[(uint32_t)places[at]].length;
        pfw_put_fixed(out, end);
    }

    char *room = pfw_buffer_room(out, end);
    for (size_t at = 0; room && at < count; at++)
        room = pfw_bytes_copy(room, texts[(uint32_t)places[at]]);
    out->length += room ? end : 0;
}

/* The page has only the texts of its own rows, numbered anew. */
static bool write_with_texts(pfw_sort_buffer *buffer, size_t column, const uint64_t *order,
                             size_t count, pfw_buffer *out)
{
    pfw_vector vector = buffer->vectors[column];
    pfw_cell cells[PFW_PAGE_ROWS];
    uint64_t places[PFW_PAGE_ROWS];

    for (size_t at = 0; at < count; at++) {
        cells[at] = pfw_vector_cell(&vector, (uint32_t)order[at]);
        places[at] = at;
    }
    if (!pfw_cell_set_number(&buffer->set, cells, count, false))
        return false;
    vector.cells = cells;
    write_cells(&vector, HAS_OWN_TEXTS, pfw_coding_choose(cells, count, PFW_TYPE_ANY), places,
                count, out);

    for (size_t at = 0; at < buffer->set.cells.count; at++)
        places[at] = pfw_text_number(buffer->set.cells.items[at]);
    write_texts(buffer->columns[column].dictionary.keys.items, places, buffer->set.cells.count,
                out);
    return true;
}

/* The whole buffer's, but the first key of sorted rows lies between its first cell and its last. */
static pfw_coding coding_of_rows(pfw_sort_buffer *buffer, size_t at, const uint64_t *order,
                                 size_t count)
{
    const pfw_vector *vector = &buffer->vectors[at];
    pfw_buffer_column *column = &buffer->columns[at];
    pfw_type type = buffer->layout->columns[at].type;
    pfw_cell first = pfw_vector_cell(vector, (uint32_t)order[0]);
    pfw_cell last = pfw_vector_cell(vector, (uint32_t)order[count - 1]);

    if (count == 1)
        return (pfw_coding){.least = first};
    if (!column->has_coding)
        column->coding = pfw_coding_of_vector(vector, buffer->count, type);
    column->has_coding = true;
    if (at != buffer->layout->keys[0].column || last == PFW_MISSING ||
        !pfw_cells_are_ordered(type, vector))
        return column->coding;

    pfw_coding coding = {PFW_MIN(first, last), .is_in_thousands = column->coding.is_in_thousands};
    coding.last_code = pfw_code_of(coding, PFW_MAX(first, last));
    return coding;
}

pfw_status pfw_page_write(pfw_sort_buffer *buffer, const uint64_t *order, size_t count,
                          bool is_fence, pfw_buffer *out, pfw_error *error)
{
    static const pfw_vector left_out = {.kinds = PFW_CELLS_MISSING};
    const pfw_sort_layout *layout = buffer->layout;

    pfw_put_unsigned(out, count);
    for (size_t column = 0; column < layout->column_count; column++) {
        const pfw_vector *vector = &buffer->vectors[column];

        if (is_fence && !layout->columns[column].is_key)
            write_cells(&left_out, 0, (pfw_coding){.least = PFW_MISSING}, order, count, out);
        else if (!vector->texts || vector->texts->is_lasting)
            write_cells(vector, 0, coding_of_rows(buffer, column, order, count), order, count, out);
        else if (!write_with_texts(buffer, column, order, count, out))
            return pfw_fail_memory(error);
    }
    if (layout->has_lines)
        write_texts(buffer->lines.items, order, is_fence ? 0 : count, out);
    pfw_put_fixed(out, 0); /* so that the last code can be loaded as a word */
    return pfw_buffer_status(out, error);
}

pfw_page_reader *pfw_page_reader_open(const pfw_sort_layout *layout)
{
    pfw_page_reader *reader = calloc(1, sizeof *reader);

    if (!reader)
        return NULL;
    reader->layout = layout;
    reader->vectors = calloc(layout->column_count + 1, sizeof *reader->vectors);
    reader->columns = calloc(layout->column_count + 1, sizeof *reader->columns);
    if (reader->vectors && reader->columns)
        return reader;
    pfw_page_reader_close(reader);
    return NULL;
}

void pfw_page_reader_close(pfw_page_reader *reader)
{
    if (!reader)
        return;
    free(reader->vectors);
    free(reader->columns);
    pfw_arena_free(&reader->storage);
    free(reader);
}

static bool find_text(const page_texts *texts, size_t number, pfw_bytes *text)
{
    if (number >= texts->list.count)
        return false;

    uint64_t start = number ? pfw_load_u64(texts->ends + (number - 1) * WORD_BYTES) : 0;
    uint64_t end = pfw_load_u64(texts->ends + number * WORD_BYTES);
    if (start > end || end > texts->bytes.length)
        return false;
    *text = (pfw_bytes){texts->bytes.data + start, end - start};
    return true;
}

static pfw_status fetch_from_page(const pfw_text_list *list, const pfw_cell *cells, size_t count,
                                  pfw_bytes *texts, pfw_arena *storage, pfw_error *error)
{
    (void)storage;
    for (size_t at = 0; at < count; at++) {
        if (pfw_cell_is_text(cells[at]) &&
            !find_text((const page_texts *)list, pfw_text_number(cells[at]), &texts[at]))
            return fail_damaged(error);
    }
    return PFW_OK;
}

static void read_texts(pfw_wire *in, page_texts *texts)
{
    size_t count = pfw_get_count(in);

    texts->list = (pfw_text_list){.fetch = fetch_from_page, .count = count};
    texts->ends = pfw_get_bytes(in, count * WORD_BYTES).data;
    texts->bytes = pfw_get_bytes(
        in, count && !in->failed ? pfw_load_u64(texts->ends + (count - 1) * WORD_BYTES) : 0);
}

static void read_column(pfw_page_reader *reader, size_t at, pfw_wire *in)
{
    page_column *column = &reader->columns[at];
    pfw_vector *vector = &reader->vectors[at];
    uint64_t flags = pfw_get_unsigned(in);

    *vector = (pfw_vector){.kinds = flags & PFW_CELLS_ANY,
                           .scale = (int)pfw_get_below(in, PFW_MOST_SCALE + 1)};
    column->coding.least = (int64_t)pfw_get_fixed(in);
    column->coding.last_code = pfw_get_unsigned(in);
    column->coding.has_missing = flags & HAS_MISSING;
    column->coding.is_in_thousands = flags & IS_IN_THOUSANDS;
    column->width = width_of(column->coding);
    column->codes = (const char *)in->at;
    pfw_get_bytes(in, reader->row_count * column->width);

    vector->is_constant = !column->width;
    vector->numbers = (pfw_bounds){PFW_MAX(column->coding.least, PFW_LEAST_INTEGER),
                                   pfw_cell_of_code(column->coding, column->coding.last_code)};
    if (flags & HAS_OWN_TEXTS)
        read_texts(in, &column->texts);
    if (flags & PFW_CELLS_TEXTS) {
        vector->texts =
            flags & HAS_OWN_TEXTS ? &column->texts.list : reader->layout->columns[at].lasting;
        if (!vector->texts)
            pfw_wire_fail(in);
    }
}

pfw_status pfw_page_read(pfw_page_reader *reader, pfw_wire *in, size_t *row_count, pfw_error *error)
{
    *row_count = reader->row_count = pfw_get_below(in, PFW_PAGE_ROWS + 1);
    for (size_t column = 0; column < reader->layout->column_count; column++)
        read_column(reader, column, in);
    if (reader->layout->has_lines)
        read_texts(in, &reader->lines);
    pfw_get_fixed(in);
    return in->failed ? fail_damaged(error) : PFW_OK;
}

static void read_cells(const page_column *column, size_t first, size_t count,
                       pfw_cell *restrict cells)
{
    const pfw_coding coding = column->coding;
    size_t width = column->width;
    const char *codes = column->codes + first * width;
    uint64_t mask = width ? UINT64_MAX >> 8 * (WORD_BYTES - width) : 0;

#pragma GCC unroll 4
    for (size_t at = 0; at < count; at++)
        cells[at] = pfw_cell_of_code(coding, pfw_load_u64(codes + at * width) & mask);
}

static pfw_status compare_row(pfw_page_reader *reader, size_t row, const pfw_sort_value *values,
                              int *order, pfw_error *error)
{
    const pfw_sort_layout *layout = reader->layout;

    *order = 0;
    for (size_t at = 0; !*order && at < layout->key_count; at++) {
        pfw_order_key key = layout->keys[at];
        pfw_sort_value value;
        pfw_cell cell;

        read_cells(&reader->columns[key.column], row, 1, &cell);
        PFW_TRY(
            pfw_sort_value_of(&reader->vectors[key.column], cell, &reader->storage, &value, error));
        *order = pfw_sort_compare(layout->columns[key.column].type, key.is_descending, &value,
                                  &values[at]);
    }
    return PFW_OK;
}

pfw_status pfw_page_search(pfw_page_reader *reader, const pfw_sort_value *values, bool counts_ties,
                           size_t *count, pfw_error *error)
{
    size_t low = 0;
    size_t high = reader->row_count;

    /* The last row is tried first, since runs that do not overlap end before the values. */
    pfw_arena_clear(&reader->storage);
    for (size_t row = high - 1; low < high; row = (low + high) / 2) {
        int order;

        PFW_TRY(compare_row(reader, row, values, &order, error));
        if (order < 0 || (order == 0 && counts_ties))
            low = row + 1;
        else
            high = row;
    }
    *count = low;
    return PFW_OK;
}

pfw_status pfw_page_rows(pfw_page_reader *reader, size_t first, size_t end, pfw_sort_rows *rows,
                         pfw_error *error)
{
    *rows = (pfw_sort_rows){.vectors = reader->vectors, .count = end - first};
    pfw_arena_clear(&reader->storage);
    for (size_t at = 0; at < reader->layout->column_count; at++) {
        size_t count = reader->vectors[at].is_constant ? 1 : rows->count;
        pfw_cell *cells = pfw_arena_room(&reader->storage, count, sizeof *cells);

        if (!cells)
            return pfw_fail_memory(error);
        read_cells(&reader->columns[at], first, count, cells);
        reader->vectors[at].cells = cells;
    }

    rows->is_keys_only = reader->layout->has_lines && !reader->lines.list.count;
    if (!reader->lines.list.count)
        return PFW_OK;

    pfw_bytes *lines = pfw_arena_room(&reader->storage, rows->count, sizeof *lines);
    if (!lines)
        return pfw_fail_memory(error);
    for (size_t row = first; row < end; row++) {
        if (!find_text(&reader->lines, row, &lines[row - first]))
            return fail_damaged(error);
    }
    rows->lines = lines;
    return PFW_OK;
}
