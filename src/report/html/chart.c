#include "report/html/chart.h"

#include <math.h>

#include "write/cell.h"

/* In pixels. */
enum {
    LEFT = 96,
    PLOT_WIDTH = PFW_CHART_WIDTH - LEFT - 40,
    TOP = 30,
    BOTTOM = 26,
    PLOT_HEIGHT = 190,
    BAR_HEIGHT = 9,
    ROW_GAP = 10,
    WIDEST_COLUMN = 90,
};

enum {
    MOST_LABELS = 10,
    MOST_COLUMNS = 4096
};

typedef struct {
    pfw_buffer *out;
    pfw_table table;
    const pfw_column *series[PFW_MAX_SERIES]; /* NULL where there is nothing to draw */
    size_t drawn_series;
    pfw_scale scale;
} chart;

static double value_at(const chart *plot, size_t series, size_t row)
{
    const pfw_column *column = plot->series[series];

    return column ? fmax(pfw_cell_magnitude(plot->table.texts, column->type, column->cells[row]), 0)
                  : 0;
}

static double find_series(chart *plot, const pfw_section_spec *spec)
{
    bool is_stacked = spec->chart == PFW_CHART_COLUMNS || spec->chart == PFW_CHART_BINS;
    double largest = 0;

    for (size_t at = 0; at < PFW_MAX_SERIES; at++) {
        bool is_empty = true;

        plot->series[at] = pfw_column_named(&plot->table, spec->series[at]);
        for (size_t row = 0; row < plot->table.row_count; row++)
            is_empty &= value_at(plot, at, row) == 0;
        if (is_empty)
            plot->series[at] = NULL;
        else
            plot->scale.type = plot->series[at]->type;
        plot->drawn_series += !is_empty;
    }
    for (size_t row = 0; row < plot->table.row_count; row++) {
        double stacked = 0;

        for (size_t at = 0; at < PFW_MAX_SERIES; at++) {
            stacked = value_at(plot, at, row) + (is_stacked ? stacked : 0);
            largest = fmax(largest, stacked);
        }
    }
    return largest;
}

static void open_chart(const chart *plot, const char *title, size_t height)
{
    size_t x = LEFT;

    pfw_buffer_format(plot->out,
                      "<svg class=\"chart\" role=\"img\" viewBox=\"0 0 %d %zu\" aria-label=\"",
                      PFW_CHART_WIDTH, TOP + height + BOTTOM);
    pfw_markup_text(plot->out, pfw_bytes_of(title));
    pfw_buffer_add_text(plot->out, "\">\n");
    for (size_t at = 0; at < PFW_MAX_SERIES; at++) {
        if (!plot->series[at])
            continue;
        pfw_svg_legend_entry(plot->out, at, (double)x, 14, pfw_bytes_of(plot->series[at]->name));
        x += 36 + PFW_LETTER_WIDTH * strlen(plot->series[at]->name);
    }
}

static void write_label(const chart *plot, size_t row)
{
    const pfw_column *column = &plot->table.columns[0];
    const pfw_column *process = pfw_column_named(&plot->table, "process");

    if (column->cells[row] == PFW_MISSING && process)
        column = process;
    if (column->type == PFW_TYPE_ID)
        pfw_buffer_format(plot->out, "%s ", column->name);
    if (column->type == PFW_TYPE_OFFSET)
        pfw_buffer_add_text(plot->out,
                            pfw_scale_label(column->type, (double)column->cells[row]).text);
    else
        pfw_markup_cell(plot->out, &plot->table, column, row);
}

static void draw_box(const chart *plot, size_t series, size_t row, const double *box)
{
    pfw_buffer_format(
        plot->out,
        "<rect class=\"s%zu\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>", series,
        box[0], box[1], box[2], box[3]);
    write_label(plot, row);
    pfw_buffer_format(plot->out, ": %s ", plot->series[series]->name);
    pfw_markup_cell(plot->out, &plot->table, plot->series[series], row);
    pfw_buffer_add_text(plot->out, "</title></rect>\n");
}

static void draw_label(const chart *plot, size_t row, const char *anchor, double x, double y)
{
    pfw_buffer_format(plot->out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", anchor, x, y);
    write_label(plot, row);
    pfw_buffer_add_text(plot->out, "</text>\n");
}

static void draw_bars(const chart *plot, const char *title)
{
    size_t pitch = plot->drawn_series * BAR_HEIGHT + ROW_GAP;
    size_t height = pitch * plot->table.row_count;

    open_chart(plot, title, height);
    for (int step = 0; step <= plot->scale.steps; step++) {
        pfw_human label = pfw_scale_label(plot->scale.type, pfw_scale_tick(&plot->scale, step));

        pfw_svg_tick(plot->out, (pfw_frame){LEFT, TOP, PLOT_WIDTH, (double)height},
                     LEFT + (double)step / plot->scale.steps * PLOT_WIDTH,
                     pfw_bytes_of(label.text));
    }
    for (size_t row = 0; row < plot->table.row_count; row++) {
        double y = (double)(TOP + row * pitch) + ROW_GAP / 2.0;

        draw_label(plot, row, "end", LEFT - 8, y + (double)(pitch - ROW_GAP) / 2 + 4);
        for (size_t at = 0; at < PFW_MAX_SERIES; at++) {
            double width = pfw_scale_share(&plot->scale, value_at(plot, at, row)) * PLOT_WIDTH;

            if (width > 0)
                draw_box(plot, at, row, (double[]){LEFT, y, fmax(width, 1), BAR_HEIGHT - 1});
            y += plot->series[at] ? BAR_HEIGHT : 0;
        }
    }
}

static void draw_line(const chart *plot, size_t series, double pitch)
{
    pfw_buffer_add_text(plot->out, "<polyline class=\"line\" points=\"");
    for (size_t row = 0; row < plot->table.row_count; row++)
        pfw_buffer_format(
            plot->out, "%.1f,%.1f ", LEFT + ((double)row + 0.5) * pitch,
            TOP + PLOT_HEIGHT * (1 - pfw_scale_share(&plot->scale, value_at(plot, series, row))));
    pfw_buffer_add_text(plot->out, "\"/>\n");
}

static void draw_columns(const chart *plot, const char *title, bool has_line)
{
    size_t rows = plot->table.row_count;
    double pitch = fmin((double)PLOT_WIDTH / (double)rows, WIDEST_COLUMN);
    double gap = fmin(pitch / 8, 3);
    /* A range is labelled where it begins, a thing in its middle. */
    double label_shift = plot->table.columns[0].type == PFW_TYPE_ID ? pitch / 2 : 0;

    open_chart(plot, title, PLOT_HEIGHT);
    pfw_svg_levels(plot->out, (pfw_frame){LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT}, &plot->scale);
    for (size_t row = 0; row < rows; row++) {
        double x = LEFT + (double)row * pitch;
        double y = TOP + PLOT_HEIGHT;

        if (row % ((rows + MOST_LABELS - 1) / MOST_LABELS) == 0)
            draw_label(plot, row, "middle", x + label_shift, y + 16);
        for (size_t at = 0; at < (has_line ? 1 : PFW_MAX_SERIES); at++) {
            double height = pfw_scale_share(&plot->scale, value_at(plot, at, row)) * PLOT_HEIGHT;

            if (height == 0)
                continue;
            y -= fmax(height, 1);
            draw_box(plot, at, row, (double[]){x + gap / 2, y, pitch - gap, fmax(height, 1)});
        }
    }
    if (has_line)
        draw_line(plot, 1, pitch);
}

bool pfw_chart_draw(pfw_buffer *out, const pfw_section *section)
{
    const pfw_section_spec *spec = &section->spec;
    chart plot = {.out = out, .table = pfw_section_shown(section)};

    if (spec->chart == PFW_CHART_NONE || plot.table.row_count > MOST_COLUMNS)
        return false;

    double largest = find_series(&plot, spec);

    if (!(largest > 0))
        return false;
    plot.scale = pfw_scale_fit(plot.scale.type, 0, largest);
    if (spec->chart == PFW_CHART_BARS)
        draw_bars(&plot, spec->title);
    else
        draw_columns(&plot, spec->title, spec->chart == PFW_CHART_CURVE);
    pfw_buffer_add_text(out, "</svg>\n");
    return true;
}
