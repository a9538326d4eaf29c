#include "write/plot_text.h"

#include <math.h>

#include "write/scale.h"

enum {
    USUAL_WIDTH = 80,
    LINES_FOR_SERIES = 48, /* of all panels together */
    MOST_SERIES = 32,
    MOST_SMALL_CHARTS = 8,
    TALLEST_CHART = 4,
    WIDEST_LABEL = 28,
    WIDEST_COLUMN = 12,
    WIDTH_FOR_LARGEST = 60, /* a narrower terminal needs the room for the columns */
};

/* Each list ends in NULL, and ascends. */
typedef struct {
    const char *heights[9];
    const char *shades[7];
    const char *zero;
    const char *ellipsis;
    const char *axis;
    const char *axis_start; /* beside the lowest line of a series */
    const char *corner;
    const char *rule;
    const char *tick;
} glyphs;

static const glyphs UNICODE = {
    {"\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"},
    {"\u2591", "\u2592", "\u2593", "\u2588"},
    "\u00b7",
    "\u2026",
    "\u2502",
    "\u2524",
    "\u2514",
    "\u2500",
    "\u252c"};
static const glyphs ASCII = {
    {"_", "=", "#"}, {":", "-", "+", "*", "#", "@"}, ".", "~", "|", "|", "+", "-", "+"};

/* Of the 256 colours: from violet through green to yellow, and none near black or white. */
static const unsigned char HEAT_COLOURS[] = {54, 61, 25, 31, 37, 36, 77, 113, 184, 220};

typedef struct {
    pfw_plot *plot;
    pfw_buffer *out;
    const glyphs *glyphs;
    bool colour;
    pfw_text_widths widths;
    size_t width;
    size_t label_width;
    size_t column_width;
    size_t largest_width; /* of a series' largest value at its right, with the gap; may be 0 */
    size_t height;        /* of each series; 1 in a heat map */
    pfw_buffer text;
    pfw_buffer line;
} screen;

static void repeat(pfw_buffer *out, const char *text, size_t count)
{
    while (count--)
        pfw_buffer_add_text(out, text);
}

static void set_style(screen *self, const char *style)
{
    if (self->colour)
        pfw_buffer_format(self->out, "\033[%sm", style);
}

static void end_line(screen *self)
{
    while (self->out->length && self->out->data[self->out->length - 1] == ' ')
        self->out->length--;
    pfw_buffer_add_byte(self->out, '\n');
}

static size_t width_of(const screen *self, pfw_bytes text)
{
    size_t width;

    pfw_text_widths_fit(&self->widths, text, SIZE_MAX, &width);
    return width;
}

/* Gives the pending text, until the next call. Outside UTF-8, a high byte could be a control. */
static pfw_bytes take_text(screen *self)
{
    self->line.length = 0;
    for (size_t at = 0; at < self->text.length; at++) {
        unsigned char byte = (unsigned char)self->text.data[at];

        if (byte >= 0x80 && self->glyphs == &ASCII)
            pfw_buffer_format(&self->line, "\\x%02x", byte);
        else
            pfw_buffer_add_byte(&self->line, (char)byte);
    }
    self->text.length = 0;
    return pfw_buffer_bytes(&self->line);
}

/* Writes the pending text as lines that break between words. */
static void write_words(screen *self)
{
    for (pfw_bytes rest = take_text(self); rest.length;) {
        size_t width;
        size_t length = pfw_text_widths_fit(&self->widths, rest, PFW_MAX(self->width, 2), &width);
        const char *end = memchr(rest.data, '\n', PFW_MIN(length + 1, rest.length));

        if (!end && length < rest.length)
            end = memrchr(rest.data, ' ', length + 1);
        length = end ? (size_t)(end - rest.data) : length;
        pfw_buffer_add(self->out, (pfw_bytes){rest.data, length});
        end_line(self);
        rest = pfw_bytes_after(rest, length + (end != NULL));
    }
}

/* Series */

static size_t count_of(const char *const *list)
{
    size_t count = 0;

    while (list[count])
        count++;
    return count;
}

/* Of so many equal steps, how many it takes to reach the value. */
static size_t steps_to(const pfw_plot *plot, double value, size_t steps)
{
    double exact = value > plot->least
                       ? (value - plot->least) / (plot->most - plot->least) * (double)steps
                       : 0;

    return PFW_MIN((size_t)exact + ((double)(size_t)exact < exact), steps);
}

static size_t shade_count(const screen *self)
{
    return self->colour ? PFW_COUNT_OF(HEAT_COLOURS) : count_of(self->glyphs->shades);
}

/* From 1 up. It may leave its colour on. */
static void write_shade(screen *self, size_t shade, size_t width)
{
    const char *const *shades = self->glyphs->shades;

    if (self->colour)
        pfw_buffer_format(self->out, "\033[38;5;%dm", HEAT_COLOURS[shade - 1]);
    repeat(self->out, shades[(self->colour ? count_of(shades) : shade) - 1], width);
}

static void write_heat(screen *self, const double *values)
{
    for (size_t column = 0; column < self->plot->column_count; column++) {
        size_t shade = steps_to(self->plot, values[column], shade_count(self));

        if (shade) {
            write_shade(self, shade, self->column_width);
        } else {
            set_style(self, "0");
            repeat(self->out, isnan(values[column]) ? " " : self->glyphs->zero, self->column_width);
        }
    }
}

/* Line 0 is the lowest. */
static void write_heights(screen *self, const double *values, size_t line)
{
    size_t a_line = count_of(self->glyphs->heights);

    set_style(self, "36");
    for (size_t column = 0; column < self->plot->column_count; column++) {
        size_t steps = steps_to(self->plot, values[column], a_line * self->height);
        const char *glyph = line || isnan(values[column]) ? " " : self->glyphs->zero;

        if (steps > line * a_line)
            glyph = self->glyphs->heights[PFW_MIN(steps - line * a_line, a_line) - 1];
        repeat(self->out, glyph, self->column_width);
    }
}

static void write_largest(screen *self, size_t panel, const double *values)
{
    double largest = -INFINITY;

    for (size_t column = 0; column < self->plot->column_count; column++)
        largest = values[column] > largest ? values[column] : largest;
    if (self->largest_width && isfinite(largest))
        pfw_buffer_format(self->out, " %*s", (int)self->largest_width - 1,
                          pfw_scale_label(self->plot->panels.items[panel]->type, largest).text);
}

static void write_label(screen *self, size_t series)
{
    pfw_plot_write_series(self->plot, series, &self->text);

    pfw_bytes label = take_text(self);
    size_t width = pfw_text_widths_shorten(&self->widths, &self->text, label, self->label_width,
                                           self->glyphs->ellipsis);

    repeat(self->out, " ", self->label_width - width);
    pfw_buffer_add(self->out, take_text(self));
}

static void write_series(screen *self, size_t panel, size_t series)
{
    const double *values = self->plot->values + series * self->plot->column_count;

    for (size_t line = self->height; line-- > 0;) {
        if (line)
            repeat(self->out, " ", self->label_width);
        else
            write_label(self, series);
        pfw_buffer_format(self->out, " %s", line ? self->glyphs->axis : self->glyphs->axis_start);
        if (self->height > 1)
            write_heights(self, values, line);
        else
            write_heat(self, values);
        set_style(self, "0");
        if (!line)
            write_largest(self, panel, values);
        end_line(self);
    }
}

/* Panels */

/* The rule goes straight to the output, and the labels under it follow. */
static void write_time_axis(screen *self)
{
    size_t indent = self->label_width + 2;
    size_t length = self->plot->column_count * self->column_width;
    pfw_plot_tick tick = pfw_plot_ticks(self->plot, (double)self->column_width);
    size_t drawn = 0;

    repeat(self->out, " ", indent - 1);
    pfw_buffer_add_text(self->out, self->glyphs->corner);
    while (pfw_plot_next_tick(self->plot, &tick, &self->line)) {
        size_t place = (size_t)(tick.column * (double)self->column_width + 1e-6);

        if (place >= length || indent + place + self->line.length > self->width ||
            indent + place <= self->text.length)
            continue;
        repeat(self->out, self->glyphs->rule, place - drawn);
        pfw_buffer_add_text(self->out, self->glyphs->tick);
        drawn = place + 1;
        repeat(&self->text, " ", indent + place - self->text.length);
        pfw_buffer_add(&self->text, pfw_buffer_bytes(&self->line));
    }
    repeat(self->out, self->glyphs->rule, length - drawn);
    end_line(self);
    write_words(self);
}

static void write_legend(screen *self, size_t panel)
{
    pfw_type type = self->plot->panels.items[panel]->type;
    pfw_human least = pfw_scale_label(type, self->plot->least);
    pfw_human most = pfw_scale_label(type, self->plot->most);

    if (self->height > 1) {
        pfw_buffer_format(&self->text, "Each chart goes from %s to %s.", least.text, most.text);
        write_words(self);
        return;
    }
    pfw_buffer_format(self->out, "%s %s", least.text, self->glyphs->zero);
    for (size_t shade = 1; shade <= shade_count(self); shade++)
        write_shade(self, shade, self->width >= WIDTH_FOR_LARGEST ? 2 : 1);
    set_style(self, "0");
    pfw_buffer_format(self->out, " %s\n", most.text);
}

static void write_panel(screen *self, size_t panel)
{
    pfw_plot_fill(self->plot, panel);
    set_style(self, "1");
    pfw_plot_write_title(self->plot, panel, &self->text);
    write_words(self);
    set_style(self, "0");

    for (size_t series = 0; series < self->plot->series_count; series++)
        write_series(self, panel, series);
    write_time_axis(self);
    write_legend(self, panel);
    end_line(self);
}

static bool lay_out(screen *self)
{
    pfw_plot *plot = self->plot;
    size_t lines = PFW_MIN(LINES_FOR_SERIES / plot->panels.count, (size_t)MOST_SERIES);

    pfw_plot_fit_series(plot, lines);
    self->height = plot->keys.count > MOST_SMALL_CHARTS
                       ? 1
                       : PFW_MIN(lines / plot->keys.count, (size_t)TALLEST_CHART);
    for (size_t series = 0; series < plot->series_count; series++) {
        pfw_plot_write_series(plot, series, &self->text);

        size_t width = width_of(self, take_text(self));

        self->label_width = PFW_MAX(self->label_width, width);
    }
    self->label_width =
        PFW_MIN(self->label_width, PFW_MIN(self->width / 3 + 1, (size_t)WIDEST_LABEL));

    self->largest_width = self->width >= WIDTH_FOR_LARGEST ? 1 + pfw_plot_value_width(plot) : 0;

    size_t margins = self->label_width + 2 + self->largest_width;
    size_t room = self->width > margins ? self->width - margins : 1;

    if (!pfw_plot_fit_columns(plot, room))
        return false;
    self->column_width = PFW_MIN(room / plot->column_count, (size_t)WIDEST_COLUMN);
    return true;
}

void pfw_plot_write_text(pfw_plot *plot, const pfw_output *output, pfw_buffer *out)
{
    screen self = {plot,
                   out,
                   output->is_ascii ? &ASCII : &UNICODE,
                   output->colour,
                   pfw_text_widths_open(),
                   .width = output->terminal_width ? output->terminal_width : USUAL_WIDTH};

    out->failed |= !lay_out(&self);
    for (size_t panel = 0; !out->failed && panel < plot->panels.count; panel++)
        write_panel(&self, panel);

    pfw_plot_write_notes(plot, &self.text);
    pfw_buffer_format(&self.text, "%sA blank has no value. The format table gives the rows.",
                      self.largest_width ? "At the right is each one's largest value. " : "");
    write_words(&self);

    out->failed |= self.text.failed || self.line.failed;
    pfw_buffer_free(&self.text);
    pfw_buffer_free(&self.line);
    pfw_text_widths_close(&self.widths);
}
