#include "report/html/chart.h"

#include <math.h>

#include "report/budget/columns.h"
#include "write/cell.h"
#include "write/plot_svg.h"

/* In pixels. */
enum {
    LEFT = 96,
    PLOT_WIDTH = PFW_CHART_WIDTH - LEFT - 40,
    TOP = 10,
    BOTTOM = 26,
    PLOT_HEIGHT = 190,
    BAR_HEIGHT = 8,
    STACK_HEIGHT = 16,
    ROW_GAP = 7,
    WIDEST_COLUMN = 90,
};

enum {
    MOST_LABELS = 10,
    MOST_COLUMNS = 600,
    MOST_BARS = 16,
    MOST_HEAT_ROWS = 32,
    WORST_HEAT_ROWS = 16,
};

/* These have one colour each in every chart, in the order of the page's classes. */
static const char *const BUDGET_PARTS[PFW_MAX_SERIES] = {PFW_BUDGET_PARTS};

typedef struct {
    pfw_buffer *out;
    pfw_table table;
    const pfw_column *series[PFW_MAX_SERIES]; /* NULL where there is nothing to draw */
    size_t colours[PFW_MAX_SERIES];
    size_t drawn_series;
    bool is_stacked;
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
            stacked = value_at(plot, at, row) + (plot->is_stacked ? stacked : 0);
            largest = fmax(largest, stacked);
        }
    }
    return largest;
}

static void choose_colours(chart *plot)
{
    bool is_budget = true;

    for (size_t at = 0; at < PFW_MAX_SERIES; at++) {
        size_t part = 0;

        while (plot->series[at] && part < PFW_MAX_SERIES &&
               strcmp(plot->series[at]->name, BUDGET_PARTS[part]) != 0)
            part++;
        plot->colours[at] = part;
        is_budget &= part < PFW_MAX_SERIES;
    }
    for (size_t at = 0; !is_budget && at < PFW_MAX_SERIES; at++)
        plot->colours[at] = at;
}

static void write_legend(const chart *plot)
{
    pfw_buffer_add_text(plot->out, "<p class=\"legend\">");
    for (size_t at = 0; at < PFW_MAX_SERIES; at++) {
        if (!plot->series[at])
            continue;
        pfw_buffer_format(plot->out, "<span><span class=\"swatch s%zu\"></span>",
                          plot->colours[at]);
        pfw_markup_text(plot->out, pfw_bytes_of(plot->series[at]->name));
        pfw_buffer_add_text(plot->out, "</span>\n");
    }
    pfw_buffer_add_text(plot->out, "</p>\n");
}

/* Ends the tag of an SVG, whose size is written. */
static void name_chart(const chart *plot, const char *title)
{
    pfw_buffer_add_text(plot->out, " class=\"chart\" role=\"img\" aria-label=\"");
    pfw_markup_text(plot->out, pfw_bytes_of(title));
    pfw_buffer_add_text(plot->out, "\">\n");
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

/* The box is x, y, width and height. Its x and width are in pixels, or else in this unit. */
static void draw_box(const chart *plot, size_t series, size_t row, const char *unit,
                     const double *box)
{
    pfw_buffer_format(plot->out,
                      "<rect class=\"s%zu\" x=\"%.2f%s\" y=\"%.1f\" width=\"%.2f%s\" "
                      "height=\"%.1f\"><title>",
                      plot->colours[series], box[0], unit, box[1], box[2], unit, box[3]);
    write_label(plot, row);
    pfw_buffer_format(plot->out, ": %s ", plot->series[series]->name);
    pfw_markup_cell(plot->out, &plot->table, plot->series[series], row);
    pfw_buffer_add_text(plot->out, "</title></rect>\n");
}

/* A rank is told by its host too, and a process by its program. */
static void write_bar_labels(const chart *plot, size_t pitch)
{
    const pfw_table *table = &plot->table;

    pfw_buffer_format(plot->out, "<ul style=\"line-height: %zupx\">\n", pitch);
    for (size_t row = 0; row < table->row_count; row++) {
        const pfw_column *more =
            pfw_column_named(table, pfw_cell_at(table, 0, row) == PFW_MISSING ? "program" : "host");

        pfw_buffer_add_text(plot->out, "<li>");
        write_label(plot, row);
        if (more && more != table->columns && more->cells[row] != PFW_MISSING) {
            pfw_buffer_add_text(plot->out, ", ");
            pfw_markup_cell(plot->out, table, more, row);
        }
        pfw_buffer_add_text(plot->out, "</li>\n");
    }
    pfw_buffer_add_text(plot->out, "</ul>\n");
}

static void draw_bars_of_row(const chart *plot, size_t row, double y)
{
    const double narrowest = plot->is_stacked ? 0 : 0.15;
    double x = 0;

    for (size_t at = 0; at < PFW_MAX_SERIES; at++) {
        double width = 100 * pfw_scale_share(&plot->scale, value_at(plot, at, row));

        if (width > 0)
            draw_box(plot, at, row, "%",
                     (double[]){x, y, fmax(width, narrowest),
                                plot->is_stacked ? STACK_HEIGHT : BAR_HEIGHT - 1});
        if (plot->is_stacked)
            x += width;
        else if (plot->series[at])
            y += BAR_HEIGHT;
    }
}

/* Widths are in percent, so that the bars fit any screen while their text keeps its size. */
static void draw_bars(const chart *plot, const char *title)
{
    size_t thickness = plot->is_stacked ? STACK_HEIGHT : plot->drawn_series * BAR_HEIGHT;
    size_t pitch = PFW_MAX(thickness, STACK_HEIGHT) + ROW_GAP;
    size_t height = pitch * plot->table.row_count;

    pfw_buffer_add_text(plot->out, "<div class=\"bars\">\n");
    write_bar_labels(plot, pitch);
    pfw_buffer_format(plot->out, "<svg height=\"%zu\"", height + BOTTOM);
    name_chart(plot, title);
    for (int step = 0; step <= plot->scale.steps; step++) {
        double x = 100.0 * step / plot->scale.steps;

        pfw_buffer_format(
            plot->out,
            "<line class=\"grid\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"%zu\"/>"
            "<text class=\"middle\" x=\"%.2f%%\" y=\"%zu\">%s</text>\n",
            x, x, height, x, height + 16,
            pfw_scale_label(plot->scale.type, pfw_scale_tick(&plot->scale, step)).text);
    }
    for (size_t row = 0; row < plot->table.row_count; row++)
        draw_bars_of_row(plot, row, (double)(row * pitch) + (double)(pitch - thickness) / 2);
    pfw_buffer_add_text(plot->out, "</svg>\n</div>\n");
}

static void draw_label(const chart *plot, size_t row, double x, double y)
{
    pfw_buffer_format(plot->out, "<text class=\"middle\" x=\"%.1f\" y=\"%.1f\">", x, y);
    write_label(plot, row);
    pfw_buffer_add_text(plot->out, "</text>\n");
}

static void draw_line(const chart *plot, size_t series, double pitch)
{
    pfw_buffer_add_text(plot->out, "<polyline class=\"line\" points=\"");
    for (size_t row = 0; row < plot->table.row_count; row++)
        if (plot->series[series]->cells[row] != PFW_MISSING)
            pfw_buffer_format(
                plot->out, "%.1f,%.1f ", LEFT + ((double)row + 0.5) * pitch,
                TOP +
                    PLOT_HEIGHT * (1 - pfw_scale_share(&plot->scale, value_at(plot, series, row))));
    pfw_buffer_add_text(plot->out, "\"/>\n");
}

static void draw_columns(const chart *plot, const char *title, bool has_line)
{
    size_t rows = plot->table.row_count;
    /* A range is labelled where it begins, a thing in its middle. */
    bool is_range = plot->table.columns[0].type != PFW_TYPE_ID;
    double pitch = fmin((double)PLOT_WIDTH / (double)rows, is_range ? WIDEST_COLUMN : PLOT_WIDTH);
    double gap = fmax(fmin(pitch / 8, 3), pitch - WIDEST_COLUMN);
    double label_shift = is_range ? 0 : pitch / 2;

    pfw_buffer_format(plot->out, "<figure><svg viewBox=\"0 0 %d %d\"", PFW_CHART_WIDTH,
                      TOP + PLOT_HEIGHT + BOTTOM);
    name_chart(plot, title);
    pfw_svg_levels(plot->out, (pfw_plot_area){LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT}, &plot->scale);
    for (size_t row = 0; row < rows; row++) {
        double x = LEFT + (double)row * pitch;
        double y = TOP + PLOT_HEIGHT;

        if (row % ((rows + MOST_LABELS - 1) / MOST_LABELS) == 0)
            draw_label(plot, row, x + label_shift, y + 16);
        for (size_t at = 0; at < (has_line ? 1 : PFW_MAX_SERIES); at++) {
            double height = pfw_scale_share(&plot->scale, value_at(plot, at, row)) * PLOT_HEIGHT;

            if (height == 0)
                continue;
            y -= fmax(height, 1);
            draw_box(plot, at, row, "", (double[]){x + gap / 2, y, pitch - gap, fmax(height, 1)});
        }
    }
    if (has_line && plot->series[1])
        draw_line(plot, 1, pitch);
    pfw_buffer_add_text(plot->out, "</svg></figure>\n");
}

static bool draw_series(pfw_buffer *out, pfw_table table, const pfw_section_spec *spec)
{
    bool is_across = spec->chart == PFW_CHART_BARS || spec->chart == PFW_CHART_STACKS;
    chart plot = {out, table,
                  .is_stacked = spec->chart != PFW_CHART_BARS && spec->chart != PFW_CHART_CURVE};

    if (spec->chart == PFW_CHART_BARS)
        plot.table.row_count = PFW_MIN(table.row_count, MOST_BARS);
    if (plot.table.row_count > MOST_COLUMNS)
        return false;

    double largest = find_series(&plot, spec);

    if (!(largest > 0))
        return false;
    plot.scale = pfw_scale_fit(plot.scale.type, 0, largest);
    choose_colours(&plot);
    write_legend(&plot);
    if (is_across)
        draw_bars(&plot, spec->title);
    else
        draw_columns(&plot, spec->title, spec->chart == PFW_CHART_CURVE);
    return true;
}

/* The speedup of each run, under a line for what it would be at full efficiency. */
static void draw_speedup(pfw_buffer *out, const pfw_table *runs)
{
    const pfw_section_spec spec = {
        .title = "Speedup", .chart = PFW_CHART_CURVE, .series = {"speedup", "ideal"}};
    pfw_cell *ideal = calloc(runs->row_count, sizeof *ideal);
    pfw_column columns[] = {*pfw_column_named(runs, "ranks"),
                            *pfw_column_named(runs, "speedup"),
                            {"ideal", PFW_TYPE_REAL, .cells = ideal}};
    const pfw_cell *efficiencies = pfw_column_named(runs, "efficiency")->cells;

    columns[0].type = PFW_TYPE_ID;
    for (size_t row = 0; ideal && row < runs->row_count; row++)
        ideal[row] = efficiencies[row] == PFW_MISSING
                         ? PFW_MISSING
                         : pfw_cell_from_real(pfw_cell_real(columns[1].cells[row]) /
                                              pfw_cell_real(efficiencies[row]));
    if (ideal)
        draw_series(
            out, (pfw_table){columns, PFW_COUNT_OF(columns), runs->row_count, .texts = runs->texts},
            &spec);
    out->failed |= !ideal;
    free(ideal);
}

/* In the table's order while all fit, and otherwise worst first. */
static void draw_heat_map(pfw_buffer *out, const pfw_section *section)
{
    const pfw_table *table = section->table;
    size_t labels = 1;
    pfw_plot plot;

    for (size_t row = 1; row < table->row_count; row++)
        labels += pfw_cell_at(table, 1, row) != pfw_cell_at(table, 1, row - 1);
    out->failed |=
        !pfw_plot_start_simple(&plot, table, section->spec.bucket_ns, labels > MOST_HEAT_ROWS);
    if (!out->failed) {
        pfw_buffer_add_text(out, "<figure>");
        pfw_plot_embed_heat_map(&plot, labels > MOST_HEAT_ROWS ? WORST_HEAT_ROWS : MOST_HEAT_ROWS,
                                out);
        pfw_buffer_add_text(out, "</figure>\n");
    }
    if (labels > MOST_HEAT_ROWS)
        pfw_markup_element(out, "p class=\"method\"",
                           "Those with most of that time come first. The last row shows the "
                           "largest of the others.");
    pfw_plot_free(&plot);
}

bool pfw_chart_draw(pfw_buffer *out, const pfw_section *section)
{
    pfw_section_spec spec = section->spec;

    switch (spec.chart) {
    case PFW_CHART_NONE:
        return false;
    case PFW_CHART_HEAT:
        draw_heat_map(out, section);
        return true;
    case PFW_CHART_EDGES:
        pfw_edges_draw(out, section->table);
        return true;
    case PFW_CHART_SCALING:
        draw_speedup(out, section->table);
        spec.chart = PFW_CHART_STACKS;
        return draw_series(out, *section->table, &spec);
    default:
        return draw_series(out, pfw_section_shown(section), &spec);
    }
}
