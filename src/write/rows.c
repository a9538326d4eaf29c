/* For each batch, texts are escaped and constants are rendered first. Rows are then written a block
 * at a time: each has a line of its own, which grows by one column in each pass, and the last pass
 * joins the lines. So every loop is for one kind of cell, and keeps what it needs in registers. */
#include "write/rows.h"

#include "base/grid.h"
#include "expr/text_cache.h"
#include "write/cell.h"
#include "write/digits.h"

enum {
    MOST_ESCAPED_BYTES = 256 << 10, /* that a column keeps from batch to batch */
    COPY_STEP = 16,                 /* within PFW_BUFFER_SLACK */
    LINE_STEP = 64,                 /* most lines are copied in one */
    BLOCK_ROWS = 128,
    BLOCK_BYTES = 64 << 10, /* of room for lines, most of which is never touched */
    MICROSECOND_NS = 1000,
    MICROSECOND_SCALE = 3,
};

/* Below this, a place among microseconds is of a cell that is whole and not negative. */
#define MOST_QUICK_VALUE ((uint64_t)INT64_MAX / MICROSECOND_NS)

struct pfw_column_writer {
    pfw_text_cache cache;
    uint64_t identity; /* of the list that the cache numbers */
    const pfw_texts *pool;
    pfw_buffer escaped;
    PFW_ARRAY(size_t)
    bounds; /* in escaped: where each of the cache's numbers starts, and the end */
    size_t longest;
};

/* A column that is not constant, with the fixed text before it. */
typedef struct pfw_row_piece {
    size_t lead_start; /* in fixed */
    size_t lead_length;
    const pfw_cell *cells;
    int scale;
    bool is_time;
    size_t most_bytes; /* of a cell */
    /* Of the rendered cells. Without numbers, that is each of them, by its row. */
    const uint32_t *numbers;
    const size_t *bounds;
    const char *escaped;
} piece;

/* Some rows, and where the line of each ends so far. */
typedef struct {
    size_t first;
    size_t count;
    char **ends;
    const char *fixed;
    size_t null_length;
} block;

/* The digits before the last eight, which neighbouring times share. */
typedef struct {
    uint64_t least; /* of the values that have them */
    uint64_t text;
    size_t length;
} high_digits;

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
    column->longest = 0;
}

static bool mark_bound(struct pfw_column_writer *column)
{
    size_t start = column->bounds.count ? column->bounds.items[column->bounds.count - 1] : 0;

    column->longest = PFW_MAX(column->longest, column->escaped.length - start);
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

    *prepared = (piece){.cells = vector->cells,
                        .scale = pfw_type_is_time(type) ? MICROSECOND_SCALE : vector->scale,
                        .is_time = pfw_type_is_time(type),
                        .most_bytes = PFW_NUMBER_ROOM};
    if (pfw_type_is_real(type) || type == PFW_TYPE_BOOLEAN) {
        PFW_TRY(render_cells(column, writer->style, rows, place, error));
    } else if (vector->kinds & PFW_CELLS_TEXTS) {
        PFW_TRY(escape_texts(column, writer->style, rows, place, error));
        prepared->numbers = column->cache.numbers.items;
    } else {
        return PFW_OK;
    }
    prepared->most_bytes += column->longest;
    prepared->bounds = column->bounds.items;
    prepared->escaped = column->escaped.data;
    return PFW_OK;
}

/* Both sides have room for whole steps. */
static inline char *copy(char *at, const char *from, size_t length, size_t step)
{
    memcpy(at, from, step);
    for (size_t done = step; __builtin_expect(done < length, false); done += step)
        memcpy(at + done, from + done, step);
    return at + length;
}

static inline char *put_rendered(char *at, const piece *column, size_t number)
{
    const size_t *bounds = &column->bounds[number];

    return copy(at, column->escaped + bounds[0], bounds[1] - bounds[0], COPY_STEP);
}

/* Any cell at all. */
__attribute__((noinline)) static char *put_cell(char *at, const piece *column, size_t row,
                                                size_t null_length)
{
    static const char null[4] = {'n', 'u', 'l', 'l'};
    pfw_cell cell = column->cells[row];

    if (column->bounds && !column->numbers)
        return put_rendered(at, column, row);
    if (column->bounds && pfw_cell_is_text(cell))
        return put_rendered(at, column, column->numbers[row]);
    if (!pfw_cell_is_integer(cell)) {
        memcpy(at, null, sizeof null);
        return at + null_length;
    }

    /* The usual divisors are spelled out, so that they become multiplications. */
    if (column->is_time)
        return pfw_put_decimal(at, cell, MICROSECOND_NS);
    return column->scale ? pfw_put_decimal(at, cell, (uint64_t)pfw_power_of_ten(column->scale))
                         : pfw_put_decimal(at, cell, 1);
}

/* For a value from 10^8 to below 10^16. */
static inline high_digits high_digits_of(uint64_t value)
{
    char text[sizeof(uint64_t)];
    char *end = pfw_put_leading_digits(text, value / PFW_EIGHT_DIGITS);

    return (high_digits){value - value % PFW_EIGHT_DIGITS, pfw_load_u64(text),
                         (size_t)(end - text)};
}

static inline char *put_lead(const block *rows, const piece *column, size_t row)
{
    return copy(rows->ends[row], rows->fixed + column->lead_start, column->lead_length, COPY_STEP);
}

/* For cells that are mostly whole multiples of a unit. Inlined for each unit. */
static inline void put_multiples(const block *shared, const piece *column, uint64_t unit)
{
    /* No store can alias a copy, so these stay in registers. */
    const block rows = *shared;
    const piece own = *column;
    const pfw_grid multiples = pfw_grid_of(0, unit);
    high_digits high = high_digits_of(PFW_EIGHT_DIGITS);

    for (size_t row = 0; row < rows.count; row++) {
        uint64_t value = pfw_grid_place(multiples, own.cells[rows.first + row]);
        char *at = put_lead(&rows, &own, row);

        if (value < PFW_EIGHT_DIGITS) {
            rows.ends[row] = pfw_put_leading_digits(at, value);
            continue;
        }
        if (__builtin_expect(value - high.least >= PFW_EIGHT_DIGITS, false)) {
            if (value >= MOST_QUICK_VALUE) {
                rows.ends[row] = put_cell(at, column, rows.first + row, rows.null_length);
                continue;
            }
            high = high_digits_of(value);
        }
        pfw_store_u64(at, high.text);
        rows.ends[row] = pfw_put_eight_digits(at + high.length, value - high.least);
    }
}

static inline void put_fractions(const block *shared, const piece *column)
{
    const block rows = *shared;
    const piece own = *column;

    for (size_t row = 0; row < rows.count; row++) {
        pfw_cell cell = own.cells[rows.first + row];
        uint64_t magnitude = cell < 0 ? 0 - (uint64_t)cell : (uint64_t)cell;
        char *at = put_lead(&rows, &own, row);

        *at = '-';
        rows.ends[row] = magnitude < PFW_EIGHT_DIGITS && own.scale < 8
                             ? pfw_put_short_decimal(at + (cell < 0), magnitude, own.scale)
                             : put_cell(at, column, rows.first + row, rows.null_length);
    }
}

static inline void put_texts(const block *shared, const piece *column)
{
    const block rows = *shared;
    const piece own = *column;

    for (size_t row = 0; row < rows.count; row++) {
        char *at = put_lead(&rows, &own, row);

        rows.ends[row] = own.numbers && pfw_cell_is_text(own.cells[rows.first + row])
                             ? put_rendered(at, &own, own.numbers[rows.first + row])
                             : put_cell(at, column, rows.first + row, rows.null_length);
    }
}

PFW_VECTORISED static void put_column(const block *rows, const piece *column)
{
    if (column->bounds)
        put_texts(rows, column);
    else if (column->is_time && column->cells[rows->first] % MICROSECOND_NS == 0)
        put_multiples(rows, column, MICROSECOND_NS);
    else if (!column->scale)
        put_multiples(rows, column, 1);
    else
        put_fractions(rows, column);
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
    char *room = pfw_buffer_room(&writer->fixed, column->most_bytes);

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

/* Adds the lines, which start every line_room bytes, each with the tail after it. */
PFW_VECTORISED static char *join_lines(char *at, const char *lines, size_t line_room,
                                       const block *shared, pfw_bytes tail, bool quotes_blank)
{
    const block rows = *shared;

    for (size_t row = 0; row < rows.count; row++, lines += line_room) {
        size_t length = (size_t)(rows.ends[row] - lines);

        at = copy(at, lines, length, LINE_STEP);
        if (__builtin_expect(!length, false) && quotes_blank) {
            *at++ = '"';
            *at++ = '"';
        }
        at = copy(at, tail.data, tail.length, COPY_STEP);
    }
    return at;
}

static size_t line_room_of(const pfw_row_writer *writer)
{
    size_t bytes = writer->fixed.length + LINE_STEP;

    for (size_t at = 0; at < writer->pieces.count; at++)
        bytes += writer->pieces.items[at].most_bytes;
    /* An odd number of cache lines, so that the rows do not compete for one set. */
    return ((bytes / LINE_STEP + 1) | 1) * LINE_STEP;
}

static bool write_block(pfw_row_writer *writer, pfw_buffer *out, const block *rows,
                        size_t line_room, pfw_bytes tail)
{
    char *lines = pfw_buffer_room(&writer->lines, rows->count * line_room);
    char *room = pfw_buffer_room(out, rows->count * line_room);
    /* Readers of CSV skip a blank line. */
    bool quotes_blank = writer->style->format == PFW_FORMAT_CSV && tail.length == 1;

    if (!lines || !room)
        return false;
    for (size_t row = 0; row < rows->count; row++)
        rows->ends[row] = lines + row * line_room;
    for (size_t at = 0; at < writer->pieces.count; at++)
        put_column(rows, &writer->pieces.items[at]);
    out->length += (size_t)(join_lines(room, lines, line_room, rows, tail, quotes_blank) - room);
    return true;
}

pfw_status pfw_row_writer_write(pfw_row_writer *writer, pfw_buffer *out, const pfw_rows *rows,
                                pfw_error *error)
{
    size_t tail_start = 0;

    PFW_TRY(prepare(writer, rows, &tail_start, error));

    char *ends[BLOCK_ROWS];
    block next = {0, 0, ends, writer->fixed.data, null_length_of(writer->style)};
    pfw_bytes tail = pfw_bytes_after(pfw_buffer_bytes(&writer->fixed), tail_start);
    size_t line_room = line_room_of(writer);
    size_t most_rows = PFW_MIN(BLOCK_BYTES / line_room + 1, (size_t)BLOCK_ROWS);

    for (; next.first < rows->count; next.first += next.count) {
        next.count = PFW_MIN(rows->count - next.first, most_rows);
        if (!write_block(writer, out, &next, line_room, tail))
            return pfw_fail_memory(error);
    }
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
    pfw_buffer_free(&writer->lines);
}
