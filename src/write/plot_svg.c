#include "write/plot_svg.h"

#include <math.h>

#include "write/svg.h"

enum {
    MOST_LINES = 8,
    MOST_HEAT_ROWS = 48,
    MOST_HEAT_COLUMNS = 240,
    LONGEST_LABEL = 30, /* in letters */
    LONGEST_TEXT = 150,
};

/* In pixels. */
enum {
    MARGIN = 16,
    RIGHT = 40,
    LINE_HEIGHT = 18,
    LINES_HEIGHT = 190,
    HEAT_ROW_HEIGHT = 13,
    SHADE_WIDTH = 12,
};

static const char STYLE[] =
    "<style>\n"
    "text { font: 12px system-ui, sans-serif; fill: #5d6779; white-space: pre }\n"
    ".title { font-size: 14px; font-weight: 600; fill: #1c2330 }\n"
    ".middle { text-anchor: middle } .end { text-anchor: end } .grid { stroke: #e0e4eb }\n"
    ".s0 { color: #2f6fce } .s1 { color: #e8892b } .s2 { color: #2fa384 } .s3 { color: #b45fc4 }\n"
    ".s4 { color: #d6453d } .s5 { color: #8c613c } .s6 { color: #56b4e9 } .s7 { color: #5d6779 }\n"
    "rect[class] { fill: currentColor }\n"
    ".line { fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round;\n"
    "  stroke-linecap: round }\n"
    "</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n";

/* Ever darker, so that they keep their order in grey, and none is the white of no value. */
static const char *const SHADES[] = {"#fdf0b8", "#e5efa6", "#c3e5a0", "#9dd7a4",
                                     "#74c8ad", "#4eb6b8", "#34a0c0", "#2487bd",
                                     "#216bb0", "#2450a1", "#21378c", "#101f62"};

typedef struct {
    pfw_plot *plot;
    pfw_buffer *out;
    pfw_text_widths widths;
    bool is_heat_map;
    pfw_plot_area area; /* of the current panel */
    double y;           /* below all that is drawn */
    pfw_buffer text;
    pfw_buffer label;
} picture;

/* Moves the pending text to the label. Gives its width in letters. */
static size_t take_label(picture *self, size_t letters)
{
    self->label.length = 0;
    letters = pfw_text_widths_shorten(&self->widths, &self->label, pfw_buffer_bytes(&self->text),
                                      letters, "\u2026");
    self->text.length = 0;
    return letters;
}

static size_t label_series(picture *self, size_t series)
{
    pfw_plot_write_series(self->plot, series, &self->text);
    return take_label(self, LONGEST_LABEL);
}

/* Of the pending text. */
static void draw_line_of_text(picture *self, const char *class, size_t letters)
{
    take_label(self, letters);
    self->y += LINE_HEIGHT;
    pfw_svg_text(self->out, class, MARGIN, self->y, pfw_buffer_bytes(&self->label));
}

static double x_of(const picture *self, double column)
{
    return self->area.left + self->area.width * column / (double)self->plot->column_count;
}

static void draw_time_axis(picture *self, double height)
{
    double letters_a_column = (x_of(self, 1) - x_of(self, 0)) / PFW_LETTER_WIDTH;
    /* Twice as far apart as they could be. */
    pfw_plot_tick tick = pfw_plot_ticks(self->plot, letters_a_column / 2);

    self->area.top = self->y + LINE_HEIGHT;
    self->area.height = height;
    while (pfw_plot_next_tick(self->plot, &tick, &self->label))
        pfw_svg_tick(self->out, self->area, x_of(self, tick.column),
                     pfw_buffer_bytes(&self->label));
    self->y = self->area.top + height + 2 * LINE_HEIGHT;
}

/* Lines */

static void draw_legend(picture *self)
{
    double x = PFW_CHART_WIDTH;

    for (size_t series = 0; self->plot->by.count && series < self->plot->series_count; series++) {
        double width =
            (double)(2 * PFW_SWATCH_WIDTH + PFW_LETTER_WIDTH * label_series(self, series));

        if (x + width > PFW_CHART_WIDTH) {
            x = self->area.left;
            self->y += LINE_HEIGHT;
        }
        pfw_svg_legend_entry(self->out, series, x, self->y + 4, pfw_buffer_bytes(&self->label));
        x += width;
    }
}

/* A value holds for its whole column, and the line breaks where there is none. */
static void draw_steps(picture *self, const pfw_scale *scale, size_t series)
{
    const double *values = self->plot->values + series * self->plot->column_count;

    pfw_buffer_format(self->out, "<path class=\"line s%zu\" d=\"", series);
    for (size_t column = 0; column < self->plot->column_count; column++) {
        double y = pfw_plot_area_y(self->area, scale, values[column]);

        if (isnan(y))
            continue;
        if (column && !isnan(values[column - 1]))
            pfw_buffer_format(self->out, "V%.1f", y);
        else
            pfw_buffer_format(self->out, "M%.1f %.1f", x_of(self, (double)column), y);
        pfw_buffer_format(self->out, "H%.1f", x_of(self, (double)column + 1));
    }
    pfw_buffer_add_text(self->out, "\"/>\n");
}

static void draw_lines(picture *self, const pfw_scale *scale)
{
    draw_legend(self);
    draw_time_axis(self, LINES_HEIGHT);
    pfw_svg_levels(self->out, self->area, scale);
    for (size_t series = self->plot->series_count; series-- > 0;)
        draw_steps(self, scale, series);
}

/* Heat maps */

/* Past the last, where there is no value. */
static size_t shade_of(const pfw_scale *scale, double value)
{
    const size_t count = PFW_COUNT_OF(SHADES);

    return isnan(value)
               ? count
               : PFW_MIN((size_t)(pfw_scale_share(scale, value) * (double)count), count - 1);
}

static void open_shade(picture *self, size_t shade)
{
    pfw_buffer_format(self->out, "<path class=\"shade\" style=\"--shade: %zu\" stroke=\"%s\" d=\"",
                      shade, SHADES[shade]);
}

static void draw_shades(picture *self, const pfw_scale *scale)
{
    const size_t count = PFW_COUNT_OF(SHADES);
    pfw_human low = pfw_scale_label(scale->type, pfw_scale_tick(scale, 0));
    pfw_human high = pfw_scale_label(scale->type, pfw_scale_tick(scale, scale->steps));

    self->y += LINE_HEIGHT;
    pfw_svg_text(self->out, "end", self->area.left - 8, self->y + 4, pfw_bytes_of(low.text));
    for (size_t shade = 0; shade < count; shade++) {
        open_shade(self, shade);
        pfw_buffer_format(self->out, "M%.1f %.1fh%d\" stroke-width=\"11\"/>\n",
                          self->area.left + (double)(shade * SHADE_WIDTH), self->y, SHADE_WIDTH);
    }
    pfw_svg_text(self->out, "", self->area.left + (double)(count * SHADE_WIDTH) + 8, self->y + 4,
                 pfw_bytes_of(high.text));
}

/* One path in units of the grid, with a stroke for each run of columns that have this shade. */
static void draw_shade(picture *self, const pfw_scale *scale, size_t shade)
{
    size_t columns = self->plot->column_count;

    open_shade(self, shade);
    for (size_t series = 0; series < self->plot->series_count; series++) {
        const double *values = self->plot->values + series * columns;

        for (size_t first = 0, end = 0; first < columns; first = ++end) {
            while (end < columns && shade_of(scale, values[end]) == shade)
                end++;
            if (end > first)
                pfw_buffer_format(self->out, "M%zu %zuH%zu", first, series, end);
        }
    }
    pfw_buffer_add_text(self->out, "\"/>\n");
}

static void draw_heat_map(picture *self, const pfw_scale *scale)
{
    draw_shades(self, scale);
    draw_time_axis(self, (double)(self->plot->series_count * HEAT_ROW_HEIGHT));

    double middle = self->area.top + HEAT_ROW_HEIGHT / 2.0;

    for (size_t series = 0; series < self->plot->series_count; series++) {
        label_series(self, series);
        pfw_svg_text(self->out, "end", self->area.left - 8,
                     middle + (double)(series * HEAT_ROW_HEIGHT) + 4,
                     pfw_buffer_bytes(&self->label));
    }
    pfw_buffer_format(self->out,
                      "<g shape-rendering=\"crispEdges\" "
                      "transform=\"matrix(%f 0 0 %d %.1f %.1f)\">\n",
                      x_of(self, 1) - x_of(self, 0), HEAT_ROW_HEIGHT, self->area.left, middle);
    for (size_t shade = 0; shade < PFW_COUNT_OF(SHADES); shade++)
        draw_shade(self, scale, shade);
    pfw_buffer_add_text(self->out, "</g>\n");
}

/* The document */

static void draw_panel(picture *self, size_t panel)
{
    pfw_plot *plot = self->plot;

    pfw_plot_fill(plot, panel);
    pfw_plot_write_title(plot, panel, &self->text);
    draw_line_of_text(self, "title", LONGEST_TEXT * 3 / 4);

    pfw_scale scale = pfw_scale_fit(plot->panels.items[panel]->type, plot->least, plot->most);

    if (self->is_heat_map)
        draw_heat_map(self, &scale);
    else
        draw_lines(self, &scale);
}

static void draw_notes(picture *self)
{
    pfw_buffer notes = {0};

    pfw_plot_write_notes(self->plot, &notes);
    if (!self->plot->table->row_count)
        pfw_buffer_add_text(&notes, "The answer has no rows.\n");
    for (size_t at = 0; at < notes.length; at++) {
        if (notes.data[at] == '\n')
            draw_line_of_text(self, "", LONGEST_TEXT);
        else
            pfw_buffer_add_byte(&self->text, notes.data[at]);
    }
    self->out->failed |= notes.failed;
    pfw_buffer_free(&notes);
}

static bool lay_out(picture *self, size_t most_rows)
{
    size_t left = MARGIN + PFW_LETTER_WIDTH * pfw_plot_value_width(self->plot);

    pfw_plot_fit_series(self->plot, most_rows);
    for (size_t series = 0; self->is_heat_map && series < self->plot->series_count; series++) {
        size_t width = MARGIN + PFW_LETTER_WIDTH * label_series(self, series);

        left = PFW_MAX(left, width);
    }
    self->area =
        (pfw_plot_area){.left = (double)left, .width = (double)(PFW_CHART_WIDTH - RIGHT - left)};
    return pfw_plot_fit_columns(self->plot,
                                self->is_heat_map ? MOST_HEAT_COLUMNS : (size_t)self->area.width);
}

/* The height is only known at the end, so the head is put in front then. */
static void add_head(picture *self)
{
    pfw_buffer_format(&self->text,
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" role=\"img\" width=\"%d\" "
                      "height=\"%.0f\" viewBox=\"0 0 %d %.0f\">\n<title>",
                      PFW_CHART_WIDTH, self->y + MARGIN, PFW_CHART_WIDTH, self->y + MARGIN);
    self->label.length = 0;
    pfw_plot_write_title(self->plot, 0, &self->label);
    pfw_markup_text(&self->text, pfw_buffer_bytes(&self->label));
    pfw_buffer_format(&self->text, "</title>\n%s", STYLE);
    pfw_buffer_insert(self->out, 0, pfw_buffer_bytes(&self->text));
}

static void finish(picture *self)
{
    pfw_buffer_add_text(self->out, "</svg>\n");
    self->out->failed |= self->text.failed || self->label.failed;
    pfw_buffer_free(&self->text);
    pfw_buffer_free(&self->label);
    pfw_text_widths_close(&self->widths);
}

void pfw_plot_write_svg(pfw_plot *plot, pfw_buffer *out)
{
    picture self = {plot, out, pfw_text_widths_open(), plot->keys.count > MOST_LINES,
                    .y = MARGIN / 2.0};

    out->failed |= !lay_out(&self, MOST_HEAT_ROWS);
    for (size_t panel = 0; !out->failed && panel < plot->panels.count; panel++)
        draw_panel(&self, panel);
    draw_notes(&self);
    add_head(&self);
    finish(&self);
}

void pfw_plot_embed_heat_map(pfw_plot *plot, size_t most_rows, pfw_buffer *out)
{
    picture self = {plot, out, pfw_text_widths_open(), .is_heat_map = true};

    out->failed |= !lay_out(&self, most_rows);
    pfw_buffer_format(out,
                      "<svg class=\"chart\" role=\"img\" aria-label=\"Heat map\" "
                      "viewBox=\"0 0 %d %zu\">\n",
                      PFW_CHART_WIDTH, (plot->series_count + 5) * HEAT_ROW_HEIGHT);
    if (!out->failed) {
        pfw_plot_fill(plot, 0);

        pfw_scale scale = pfw_scale_fit(plot->panels.items[0]->type, plot->least, plot->most);

        draw_heat_map(&self, &scale);
    }
    finish(&self);
}
