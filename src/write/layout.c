#include "write/layout.h"

#include <stdlib.h>

#include "base/terminal.h"
#include "write/readable.h"

#define ELLIPSIS "\u2026"
#define BOLD "\033[1m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

enum {
    GAP = 2,
    NARROWEST_TEXT = 4,
    READABLE_TEXT = 12, /* gaps are given up before a text gets narrower than this */
    NARROWEST_BAR = 10,
    WIDEST_BAR = 40,
};

typedef struct {
    size_t width;
    size_t unit_width;
    int decimals;
    bool is_text; /* set flush left, and may be shortened */
} column_shape;

struct pfw_layout {
    pfw_text_widths widths;
    bool colour;
    size_t gap;
    size_t widest_text;
    size_t bar_column;
    size_t bar_width; /* 0 for no bar */
    double bar_full;
    size_t count;
    column_shape shapes[];
};

static size_t width_of(const pfw_layout *layout, pfw_bytes text)
{
    size_t width;

    pfw_text_widths_fit(&layout->widths, text, SIZE_MAX, &width);
    return width;
}

static column_shape measure(const pfw_layout *layout, const pfw_table *table,
                            const pfw_column *column, pfw_buffer *scratch)
{
    column_shape shape = {.is_text = pfw_column_shows_texts(table, column)};

    for (size_t row = 0; column->type == PFW_TYPE_OFFSET && row < table->row_count; row++)
        shape.decimals = PFW_MAX(shape.decimals, pfw_offset_decimals(column->cells[row]));

    for (size_t row = 0; row < table->row_count; row++) {
        size_t unit, width;

        scratch->length = 0;
        unit =
            pfw_render_with_unit(scratch, table->texts, column, column->cells[row], shape.decimals);
        width = width_of(layout, pfw_buffer_bytes(scratch)) - unit;
        shape.width = PFW_MAX(shape.width, width);
        shape.unit_width = PFW_MAX(shape.unit_width, unit);
    }

    scratch->length = 0;
    pfw_terminal_text(scratch, pfw_bytes_of(column->name));
    shape.width =
        PFW_MAX(shape.width + shape.unit_width, width_of(layout, pfw_buffer_bytes(scratch)));
    return shape;
}

static size_t shown_width(const pfw_layout *layout, const column_shape *shape)
{
    return shape->is_text ? PFW_MIN(shape->width, layout->widest_text) : shape->width;
}

static size_t row_width(const pfw_layout *layout)
{
    size_t width = layout->bar_width ? layout->gap + layout->bar_width : 0;

    for (size_t at = 0; at < layout->count; at++)
        width += (at ? layout->gap : 0) + shown_width(layout, &layout->shapes[at]);
    return width;
}

static bool narrow_texts(pfw_layout *layout, size_t terminal_width, size_t narrowest)
{
    layout->widest_text = PFW_MAX(terminal_width, narrowest);
    while (row_width(layout) > terminal_width && layout->widest_text > narrowest)
        layout->widest_text--;
    return row_width(layout) <= terminal_width;
}

static void fit(pfw_layout *layout, size_t terminal_width)
{
    if (layout->bar_width)
        layout->bar_width = NARROWEST_BAR;

    if (!narrow_texts(layout, terminal_width, READABLE_TEXT)) {
        layout->gap = 1;
        if (!narrow_texts(layout, terminal_width, READABLE_TEXT))
            layout->bar_width = 0;
        narrow_texts(layout, terminal_width, NARROWEST_TEXT);
    }
    if (layout->bar_width)
        layout->bar_width = PFW_MIN(NARROWEST_BAR + terminal_width - row_width(layout), WIDEST_BAR);
}

static double bar_value(const pfw_layout *layout, const pfw_table *table, size_t row)
{
    const pfw_column *column = &table->columns[layout->bar_column];

    return pfw_cell_magnitude(table->texts, column->type, column->cells[row]);
}

static void scale_bar(pfw_layout *layout, const pfw_table *table, size_t column)
{
    layout->bar_column = column;
    for (size_t row = 0; row < table->row_count; row++)
        if (bar_value(layout, table, row) > layout->bar_full)
            layout->bar_full = bar_value(layout, table, row);
    layout->bar_width = layout->bar_full > 0 ? WIDEST_BAR : 0;
}

pfw_layout *pfw_layout_open(const pfw_table *sample, const pfw_style *style)
{
    pfw_layout *layout = malloc(sizeof *layout + sample->column_count * sizeof(column_shape));
    pfw_buffer scratch = {0};

    if (!layout)
        return NULL;
    *layout = (pfw_layout){.widths = pfw_text_widths_open(),
                           .colour = style->colour,
                           .gap = GAP,
                           .widest_text = SIZE_MAX,
                           .count = sample->column_count};

    for (size_t at = 0; at < layout->count; at++) {
        layout->shapes[at] = measure(layout, sample, &sample->columns[at], &scratch);
        if (style->bar_column && strcmp(style->bar_column, sample->columns[at].name) == 0)
            scale_bar(layout, sample, at);
    }
    if (style->terminal_width)
        fit(layout, style->terminal_width);

    if (scratch.failed) {
        pfw_layout_close(layout);
        layout = NULL;
    }
    pfw_buffer_free(&scratch);
    return layout;
}

void pfw_layout_close(pfw_layout *layout)
{
    if (layout)
        pfw_text_widths_close(&layout->widths);
    free(layout);
}

/* A line being written. Spaces are held back until something follows them, so that none ends a
 * line. */
typedef struct {
    const pfw_layout *layout;
    pfw_buffer *out;
    size_t pending_spaces;
    pfw_buffer cell;
} line_writer;

static void put_pending_spaces(line_writer *line)
{
    for (; line->pending_spaces; line->pending_spaces--)
        pfw_buffer_add_byte(line->out, ' ');
}

static void put(line_writer *line, pfw_bytes text)
{
    if (text.length)
        put_pending_spaces(line);
    pfw_buffer_add(line->out, text);
}

static void put_colour(line_writer *line, const char *colour)
{
    if (line->layout->colour)
        pfw_buffer_add_text(line->out, colour);
}

/* Moves the pending cell to the line, with at least indent spaces after it. */
static void put_cell(line_writer *line, const column_shape *shape, size_t indent)
{
    const pfw_layout *layout = line->layout;
    pfw_bytes text = pfw_buffer_bytes(&line->cell);
    size_t room = shown_width(layout, shape);
    size_t width;

    if (!shape->is_text) {
        width = width_of(layout, text);
        line->pending_spaces += room - PFW_MIN(room, width + indent);
        put(line, text);
        line->pending_spaces += (text.length ? indent : PFW_MIN(room, indent)) + layout->gap;
    } else {
        if (text.length)
            put_pending_spaces(line);
        width = pfw_text_widths_shorten(&layout->widths, line->out, text, layout->widest_text,
                                        ELLIPSIS);
        line->pending_spaces += room - PFW_MIN(room, width) + layout->gap;
    }
    line->cell.length = 0;
}

static void put_bar(line_writer *line, double value)
{
    static const char *const EIGHTHS[] = {"",       "\u258f", "\u258e", "\u258d", "\u258c",
                                          "\u258b", "\u258a", "\u2589", "\u2588"};
    double share = value / line->layout->bar_full;
    size_t left;

    if (!(share > 0))
        return;
    left = (size_t)(PFW_MIN(share, 1) * 8 * (double)line->layout->bar_width + 0.5);
    put_colour(line, CYAN);
    for (left = PFW_MAX(left, 1); left; left -= PFW_MIN(left, 8))
        put(line, pfw_bytes_of(EIGHTHS[PFW_MIN(left, 8)]));
    put_colour(line, PLAIN);
}

static void end_line(line_writer *line)
{
    line->pending_spaces = 0;
    line->out->failed |= line->cell.failed;
    pfw_buffer_add_byte(line->out, '\n');
}

void pfw_layout_write_header(const pfw_layout *layout, pfw_buffer *out, const pfw_table *table)
{
    line_writer line = {.layout = layout, .out = out};

    put_colour(&line, BOLD);
    for (size_t at = 0; at < layout->count; at++) {
        pfw_terminal_text(&line.cell, pfw_bytes_of(table->columns[at].name));
        put_cell(&line, &layout->shapes[at], 0);
    }
    put_colour(&line, PLAIN);
    end_line(&line);
    pfw_buffer_free(&line.cell);
}

void pfw_layout_write_rows(const pfw_layout *layout, pfw_buffer *out, const pfw_table *table)
{
    line_writer line = {.layout = layout, .out = out};

    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t at = 0; at < layout->count; at++) {
            const column_shape *shape = &layout->shapes[at];
            const pfw_column *column = &table->columns[at];
            size_t unit = pfw_render_with_unit(&line.cell, table->texts, column, column->cells[row],
                                               shape->decimals);

            put_cell(&line, shape, shape->unit_width - PFW_MIN(shape->unit_width, unit));
        }
        if (layout->bar_width)
            put_bar(&line, bar_value(layout, table, row));
        end_line(&line);
    }
    pfw_buffer_free(&line.cell);
}
