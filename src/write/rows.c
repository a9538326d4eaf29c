/* For each batch, texts are escaped and constants are rendered first. The loop over its rows then
 * only copies bytes and spells numbers, into room that was reserved once. */
#include "write/rows.h"

#include "expr/text_cache.h"
#include "write/cell.h"
#include "write/digits.h"

enum {
    MOST_ESCAPED_BYTES = 1 << 20, /* that a column keeps from batch to batch */
    COPY_STEP = 16,               /* within PFW_BUFFER_SLACK */
    MICROSECOND_NS = 1000,
};

struct pfw_column_writer {
    pfw_text_cache cache;
    uint64_t identity; /* of the list that the cache numbers */
    const pfw_texts *pool;
    pfw_buffer escaped;
    PFW_ARRAY(size_t)
    bounds; /* in escaped: where each of the cache's numbers starts, and the end */
};

/* A column that is not constant, with the fixed text before it. */
typedef struct pfw_row_piece {
    size_t lead_start; /* in fixed */
    size_t lead_length;
    const pfw_cell *cells;
    uint64_t divisor; /* of an integer; 0 if every cell is rendered beforehand, by its row */
    const uint32_t *numbers;
    const size_t *bounds;
    const char *escaped;
} piece;

static char separator_of(const pfw_style *style)
{
    return style->format == PFW_FORMAT_TSV ? '\t' : ',';
}

void pfw_rows_write_header(pfw_buffer *out, const pfw_table *table, const pfw_style *style)
{
    if (style->format == PFW_FORMAT_JSON)
        return;
    for (size_t at = 0; at < table->column_count; at++) {
        if (at)
            pfw_buffer_add_byte(out, separator_of(style));
        pfw_render_text(out, style, pfw_bytes_of(table->columns[at].name));
    }
    pfw_buffer_add_byte(out, '\n');
}

static void forget_texts(struct pfw_column_writer *column)
{
    pfw_text_cache_reset(&column->cache);
    column->escaped.length = 0;
    column->bounds.count = 0;
}

static bool mark_bound(struct pfw_column_writer *column)
{
    return PFW_PUSH(column->bounds, column->escaped.length);
}

static pfw_status escape_texts(struct pfw_column_writer *column, const pfw_style *style,
                               const pfw_rows *rows, size_t place, pfw_error *error)
{
    const pfw_vector *vector = &rows->vectors[place];
    const pfw_text_list *list = vector->texts;
    const pfw_texts *pool = list->pool == rows->pool ? list->pool : NULL;
    bool is_same_list =
        pool ? pool == column->pool : list->identity && list->identity == column->identity;

    if (!is_same_list || column->escaped.length > MOST_ESCAPED_BYTES)
        forget_texts(column);
    column->pool = pool;
    column->identity = list->identity;

    PFW_TRY(
        pfw_text_cache_add(&column->cache, vector, vector->is_constant ? 1 : rows->count, error));

    bool has_room = column->bounds.count || mark_bound(column);

    for (size_t at = 0; has_room && at < column->cache.texts.count; at++) {
        pfw_render_text_cell(&column->escaped, style, rows->columns[place].type,
                             column->cache.texts.items[at]);
        has_room = mark_bound(column);
    }
    return has_room && pfw_buffer_string(&column->escaped) ? PFW_OK : pfw_fail_memory(error);
}

/* Reals and booleans are rare, and no text is among them. */
static pfw_status render_cells(struct pfw_column_writer *column, const pfw_style *style,
                               const pfw_rows *rows, size_t place, pfw_error *error)
{
    const pfw_vector *vector = &rows->vectors[place];

    forget_texts(column);

    bool has_room = mark_bound(column);

    for (size_t row = 0; has_room && row < (vector->is_constant ? 1 : rows->count); row++) {
        pfw_render_cell(&column->escaped, style, NULL, rows->columns[place].type,
                        vector->cells[row]);
        has_room = mark_bound(column);
    }
    return has_room && pfw_buffer_string(&column->escaped) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status prepare_column(pfw_row_writer *writer, const pfw_rows *rows, size_t place,
                                 piece *prepared, pfw_error *error)
{
    struct pfw_column_writer *column = &writer->columns.items[place];
    const pfw_vector *vector = &rows->vectors[place];
    pfw_type type = rows->columns[place].type;

    *prepared = (piece){.cells = vector->cells};
    if (pfw_type_is_real(type) || type == PFW_TYPE_BOOLEAN) {
        PFW_TRY(render_cells(column, writer->style, rows, place, error));
    } else {
        prepared->divisor =
            pfw_type_is_time(type) ? MICROSECOND_NS : (uint64_t)pfw_power_of_ten(vector->scale);
        if (!(vector->kinds & PFW_CELLS_TEXTS))
            return PFW_OK;
        PFW_TRY(escape_texts(column, writer->style, rows, place, error));
    }
    prepared->numbers = column->cache.numbers.items;
    prepared->bounds = column->bounds.items;
    prepared->escaped = column->escaped.data;
    return PFW_OK;
}

/* Both sides are buffers, so whole steps can be copied. */
static inline char *copy(char *at, const char *from, size_t length)
{
    memcpy(at, from, COPY_STEP);
    for (size_t done = COPY_STEP; done < length; done += COPY_STEP)
        memcpy(at + done, from + done, COPY_STEP);
    return at + length;
}

static inline bool is_rendered(const piece *column, size_t row)
{
    return column->bounds && (!column->divisor || pfw_cell_is_text(column->cells[row]));
}

static inline const size_t *bounds_of(const piece *column, size_t row)
{
    return &column->bounds[column->divisor ? column->numbers[row] : row];
}

__attribute__((always_inline)) static inline char *put_cell(char *at, const piece *column,
                                                            size_t row, size_t null_length)
{
    static const char null[4] = {'n', 'u', 'l', 'l'};
    pfw_cell cell = column->cells[row];

    /* The usual divisors are spelled out, so that they become multiplications. */
    if (pfw_cell_is_integer(cell)) {
        if (column->divisor == 1)
            return pfw_put_decimal(at, cell, 1);
        if (column->divisor == MICROSECOND_NS)
            return pfw_put_decimal(at, cell, MICROSECOND_NS);
        if (column->divisor)
            return pfw_put_decimal(at, cell, column->divisor);
    }
    if (is_rendered(column, row)) {
        const size_t *bounds = bounds_of(column, row);

        return copy(at, column->escaped + bounds[0], bounds[1] - bounds[0]);
    }
    memcpy(at, null, sizeof null);
    return at + null_length;
}

static size_t room_for(const piece *column, size_t count)
{
    size_t bytes = count * PFW_NUMBER_ROOM;

    for (size_t row = 0; column->bounds && row < count; row++) {
        if (is_rendered(column, row))
            bytes += bounds_of(column, row)[1] - bounds_of(column, row)[0];
    }
    return bytes;
}

static size_t null_length_of(const pfw_style *style)
{
    return style->format == PFW_FORMAT_JSON ? strlen("null") : 0;
}

static void add_lead(pfw_row_writer *writer, const pfw_rows *rows, size_t place)
{
    if (place)
        pfw_buffer_add_byte(&writer->fixed, separator_of(writer->style));
    if (writer->style->format == PFW_FORMAT_JSON) {
        pfw_render_text(&writer->fixed, writer->style, pfw_bytes_of(rows->columns[place].name));
        pfw_buffer_add_byte(&writer->fixed, ':');
    }
}

static void add_constant(pfw_row_writer *writer, const piece *column)
{
    char *room = pfw_buffer_room(&writer->fixed, room_for(column, 1));

    if (room)
        writer->fixed.length +=
            (size_t)(put_cell(room, column, 0, null_length_of(writer->style)) - room);
}

/* Makes the pieces. The fixed text from *tail_start on ends each row. */
static pfw_status prepare(pfw_row_writer *writer, const pfw_rows *rows, size_t *tail_start,
                          pfw_error *error)
{
    const pfw_style *style = writer->style;
    pfw_buffer *fixed = &writer->fixed;

    if (!PFW_EXTEND(writer->columns, rows->column_count) ||
        !PFW_RESERVE(writer->pieces, rows->column_count))
        return pfw_fail_memory(error);
    writer->pieces.count = fixed->length = *tail_start = 0;
    if (style->format == PFW_FORMAT_JSON)
        pfw_buffer_add_byte(fixed, '{');

    for (size_t place = 0; place < rows->column_count; place++) {
        piece column;

        add_lead(writer, rows, place);
        PFW_TRY(prepare_column(writer, rows, place, &column, error));
        if (rows->vectors[place].is_constant) {
            add_constant(writer, &column);
            continue;
        }
        column.lead_start = *tail_start;
        column.lead_length = fixed->length - *tail_start;
        writer->pieces.items[writer->pieces.count++] = column;
        *tail_start = fixed->length;
    }

    if (style->format == PFW_FORMAT_JSON)
        pfw_buffer_add_text(fixed, style->as_array ? "}," : "}");
    pfw_buffer_add_byte(fixed, '\n');
    return pfw_buffer_status(fixed, error);
}

static char *put_rows(char *at, const pfw_row_writer *writer, size_t count, size_t tail_start)
{
    const piece *first = writer->pieces.items;
    const piece *end = first + writer->pieces.count;
    const char *fixed = writer->fixed.data;
    size_t tail_length = writer->fixed.length - tail_start;
    size_t null_length = null_length_of(writer->style);
    bool is_csv = writer->style->format == PFW_FORMAT_CSV;

    for (size_t row = 0; row < count; row++) {
        char *start = at;

        for (const piece *column = first; column < end; column++) {
            at = copy(at, fixed + column->lead_start, column->lead_length);
            at = put_cell(at, column, row, null_length);
        }
        /* Readers of CSV skip a blank line. */
        if (at == start && is_csv && tail_length == 1) {
            *at++ = '"';
            *at++ = '"';
        }
        at = copy(at, fixed + tail_start, tail_length);
    }
    return at;
}

pfw_status pfw_row_writer_write(pfw_row_writer *writer, pfw_buffer *out, const pfw_rows *rows,
                                pfw_error *error)
{
    size_t tail_start = 0;

    PFW_TRY(prepare(writer, rows, &tail_start, error));

    size_t bytes = rows->count * (writer->fixed.length + strlen("\"\""));

    for (size_t at = 0; at < writer->pieces.count; at++)
        bytes += room_for(&writer->pieces.items[at], rows->count);

    char *room = pfw_buffer_room(out, bytes);

    if (!room)
        return pfw_fail_memory(error);
    out->length += (size_t)(put_rows(room, writer, rows->count, tail_start) - room);
    return PFW_OK;
}

void pfw_row_writer_free(pfw_row_writer *writer)
{
    for (size_t at = 0; at < writer->columns.count; at++) {
        pfw_text_cache_free(&writer->columns.items[at].cache);
        pfw_buffer_free(&writer->columns.items[at].escaped);
        free(writer->columns.items[at].bounds.items);
    }
    free(writer->columns.items);
    free(writer->pieces.items);
    pfw_buffer_free(&writer->fixed);
}
