#include "write/plot.h"

#include <math.h>

#include "base/dictionary.h"
#include "base/terminal.h"
#include "write/scale.h"

enum {
    LETTERS_BETWEEN_TICKS = 3,
    SMALL_VALUE_WIDTH = 11, /* of "-1023 MiB/s" and "-0.00123 /s"; only large numbers need more */
};

/* The place among the keys of the one that a column shows, or else their count. */
static size_t key_of(const pfw_plan *plan, size_t key_count, const pfw_column *column)
{
    for (size_t key = 0; key < key_count; key++) {
        const char *name = pfw_plan_key_name(plan, key);

        if (name && strcmp(name, column->name) == 0)
            return key;
    }
    return key_count;
}

static bool sort_columns(pfw_plot *plot, const pfw_plan *plan, size_t most_panels)
{
    size_t key_count = pfw_plan_describe(plan).key_count;

    for (size_t at = 0; at < plot->table->column_count; at++) {
        const pfw_column *column = &plot->table->columns[at];
        size_t key = key_of(plan, key_count, column);
        bool is_drawn =
            !pfw_column_shows_texts(plot->table, column) && plot->panels.count < most_panels;
        pfw_plot_columns *kind = key < key_count ? &plot->by
                                 : is_drawn      ? &plot->panels
                                                 : &plot->omitted;

        if (key == 0)
            plot->time = column;
        else if (!PFW_PUSH(*kind, column))
            return false;
    }
    if (plot->by.count + 1 < key_count)
        plot->time = NULL;
    return true;
}

/* NaN if there is none. */
static double value_at(const pfw_plot *plot, size_t panel, size_t row)
{
    const pfw_column *column = plot->panels.items[panel];
    double value = pfw_cell_magnitude(plot->table->texts, column->type, column->cells[row]);

    /* Past this, the distance between two values could overflow. */
    return column->cells[row] != PFW_MISSING && fabs(value) < 1e300 ? value : NAN;
}

static void find_buckets(pfw_plot *plot)
{
    pfw_bounds all = PFW_NO_BOUNDS;

    for (size_t row = 0; row < plot->table->row_count; row++) {
        pfw_cell cell = plot->time->cells[row];

        if (pfw_cell_is_integer(cell))
            pfw_bounds_add(&all, (pfw_bounds){cell, cell});
    }
    if (all.least > all.most)
        all = (pfw_bounds){0, 0};
    plot->begin_ns = all.least;
    plot->bucket_count = ((uint64_t)all.most - (uint64_t)all.least) / (uint64_t)plot->bucket_ns + 1;
}

static bool add_row(pfw_plot *plot, size_t row, pfw_dictionary *known, pfw_buffer *cells)
{
    pfw_cell first = plot->by.count ? plot->by.items[0]->cells[row] : 0;
    double value = value_at(plot, 0, row);

    cells->length = 0;
    pfw_buffer_add_byte(cells, 0);
    for (size_t key = 0; key < plot->by.count; key++)
        pfw_buffer_add(cells,
                       (pfw_bytes){(const char *)&plot->by.items[key]->cells[row], sizeof first});

    uint32_t id = pfw_dictionary_add(known, pfw_buffer_bytes(cells));

    if (cells->failed || id == PFW_NO_ID ||
        (id == plot->keys.count && !PFW_PUSH(plot->keys, (pfw_plot_key){row, .order = first})))
        return false;
    plot->row_keys[row] = id;
    plot->keys.items[id].total += isnan(value) ? 0 : fabs(value);
    plot->is_numbered &= !pfw_cell_is_text(first);
    return true;
}

static bool find_keys(pfw_plot *plot)
{
    pfw_dictionary known = {0};
    pfw_buffer cells = {0};
    bool is_done = (plot->row_keys = calloc(plot->table->row_count + 1, sizeof *plot->row_keys));

    plot->is_numbered = plot->by.count == 1 && !pfw_type_is_real(plot->by.items[0]->type);
    for (size_t row = 0; is_done && row < plot->table->row_count; row++)
        is_done = add_row(plot, row, &known, &cells);
    pfw_dictionary_free(&known);
    pfw_buffer_free(&cells);
    return is_done;
}

/* Missing is last. */
static int by_number(const void *first, const void *second)
{
    pfw_cell a = (*(pfw_plot_key *const *)first)->order;
    pfw_cell b = (*(pfw_plot_key *const *)second)->order;

    return a == PFW_MISSING || b == PFW_MISSING ? (a < b) - (a > b) : (a > b) - (a < b);
}

static int by_total(const void *first, const void *second)
{
    const pfw_plot_key *a = *(pfw_plot_key *const *)first;
    const pfw_plot_key *b = *(pfw_plot_key *const *)second;

    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    return (a->row > b->row) - (a->row < b->row);
}

static bool find_grid(pfw_plot *plot, bool sorts)
{
    find_buckets(plot);
    if (!find_keys(plot) ||
        !(plot->ordered = (pfw_plot_key **)calloc(plot->keys.count + 1, sizeof *plot->ordered)))
        return false;
    for (size_t at = 0; at < plot->keys.count; at++)
        plot->ordered[at] = &plot->keys.items[at];
    if (sorts)
        qsort((void *)plot->ordered, plot->keys.count, sizeof *plot->ordered,
              plot->is_numbered ? by_number : by_total);
    return true;
}

bool pfw_plot_start(pfw_plot *plot, const pfw_table *table, const pfw_plan *plan,
                    size_t most_panels)
{
    *plot = (pfw_plot){.table = table, .bucket_ns = pfw_plan_describe(plan).bucket_ns};
    return sort_columns(plot, plan, most_panels) &&
           (!plot->time || !plot->panels.count || find_grid(plot, true));
}

bool pfw_plot_start_simple(pfw_plot *plot, const pfw_table *table, int64_t bucket_ns,
                           bool largest_first)
{
    *plot = (pfw_plot){.table = table, .time = &table->columns[0], .bucket_ns = bucket_ns};
    return PFW_PUSH(plot->by, &table->columns[1]) && PFW_PUSH(plot->panels, &table->columns[2]) &&
           find_grid(plot, largest_first);
}

void pfw_plot_free(pfw_plot *plot)
{
    free((void *)plot->by.items);
    free((void *)plot->panels.items);
    free((void *)plot->omitted.items);
    free(plot->keys.items);
    free(plot->row_keys);
    free((void *)plot->ordered);
    free(plot->values);
}

/* The grid */

void pfw_plot_fit_series(pfw_plot *plot, size_t most)
{
    size_t count = plot->keys.count;
    bool has_missing = plot->is_numbered && count && plot->ordered[count - 1]->order == PFW_MISSING;
    size_t numbers = count - has_missing;

    plot->keys_a_series =
        plot->is_numbered && numbers ? (numbers - 1) / (most - has_missing) + 1 : 1;
    plot->series_count = 0;
    for (size_t at = 0; at < count; at++) {
        plot->series_count +=
            plot->series_count < most && (at % plot->keys_a_series == 0 || at == numbers);
        plot->ordered[at]->series = plot->series_count - 1;
    }
}

bool pfw_plot_fit_columns(pfw_plot *plot, size_t most)
{
    plot->buckets_a_column = (plot->bucket_count - 1) / most + 1;
    plot->column_count = (plot->bucket_count - 1) / plot->buckets_a_column + 1;
    plot->values = calloc(plot->series_count * plot->column_count + 1, sizeof *plot->values);
    return plot->values;
}

void pfw_plot_fill(pfw_plot *plot, size_t panel)
{
    for (size_t at = 0; at < plot->series_count * plot->column_count; at++)
        plot->values[at] = NAN;
    plot->least = plot->most = 0;

    for (size_t row = 0; row < plot->table->row_count; row++) {
        pfw_cell time_ns = plot->time->cells[row];
        double value = value_at(plot, panel, row);

        if (!pfw_cell_is_integer(time_ns) || isnan(value))
            continue;

        uint64_t bucket =
            ((uint64_t)time_ns - (uint64_t)plot->begin_ns) / (uint64_t)plot->bucket_ns;
        double *place = plot->values + bucket / plot->buckets_a_column +
                        plot->keys.items[plot->row_keys[row]].series * plot->column_count;

        *place = *place > value ? *place : value;
        plot->least = PFW_MIN(plot->least, value);
        plot->most = PFW_MAX(plot->most, value);
    }
}

/* Words */

size_t pfw_plot_value_width(const pfw_plot *plot)
{
    size_t width = SMALL_VALUE_WIDTH;

    for (size_t panel = 0; panel < plot->panels.count; panel++) {
        double largest = 0;

        for (size_t row = 0; row < plot->table->row_count; row++) {
            double size = fabs(value_at(plot, panel, row));

            largest = size > largest ? size : largest;
        }
        width =
            PFW_MAX(width, strlen(pfw_scale_label(plot->panels.items[panel]->type, -largest).text));
    }
    return width;
}

static void write_names(const pfw_plot_columns *columns, pfw_buffer *out)
{
    for (size_t at = 0; at < columns->count; at++) {
        pfw_buffer_add_text(out, !at ? "" : at + 1 < columns->count ? ", " : " and ");
        pfw_terminal_text(out, pfw_bytes_of(columns->items[at]->name));
    }
}

void pfw_plot_write_title(const pfw_plot *plot, size_t panel, pfw_buffer *out)
{
    pfw_terminal_text(out, pfw_bytes_of(plot->panels.items[panel]->name));
    pfw_buffer_add_text(out, plot->panels.items[panel]->approximate ? " (estimated)" : "");
    pfw_buffer_add_text(out, plot->by.count ? " by " : "");
    write_names(&plot->by, out);
    pfw_buffer_format(out, ", in buckets of %s", pfw_human_time((double)plot->bucket_ns).text);
}

static void write_key(const pfw_plot *plot, const pfw_plot_key *key, pfw_buffer *out)
{
    for (size_t at = 0; at < plot->by.count; at++) {
        pfw_cell cell = plot->by.items[at]->cells[key->row];

        pfw_buffer_add_text(out, at ? " " : "");
        pfw_buffer_add_text(out, cell == PFW_MISSING ? "(none)" : "");
        pfw_render_for_people(out, plot->table->texts, plot->by.items[at], cell);
    }
}

/* The place in order of the first key of this series or a later one. */
static size_t first_key_of(const pfw_plot *plot, size_t series)
{
    size_t at = PFW_MIN(series * plot->keys_a_series, plot->keys.count);

    while (at && plot->ordered[at - 1]->series >= series)
        at--;
    return series < plot->series_count ? at : plot->keys.count;
}

void pfw_plot_write_series(const pfw_plot *plot, size_t series, pfw_buffer *out)
{
    size_t first = first_key_of(plot, series);
    size_t count = first_key_of(plot, series + 1) - first;

    if (count > 1 && !plot->is_numbered) {
        pfw_buffer_format(out, "%s others", pfw_human_count((int64_t)count).text);
        return;
    }
    write_key(plot, plot->ordered[first], out);
    if (count > 1) {
        pfw_buffer_add_text(out, "..");
        write_key(plot, plot->ordered[first + count - 1], out);
    }
}

void pfw_plot_write_notes(const pfw_plot *plot, pfw_buffer *out)
{
    if (plot->buckets_a_column > 1)
        pfw_buffer_format(out, "Each column shows the largest of %s buckets.\n",
                          pfw_human_real((double)plot->buckets_a_column).text);
    if (plot->keys.count > plot->series_count) {
        pfw_buffer_format(out, "Of %s values of ", pfw_human_count((int64_t)plot->keys.count).text);
        write_names(&plot->by, out);
        if (plot->is_numbered)
            pfw_buffer_format(out, ", each row shows the largest of %s.\n",
                              pfw_human_count((int64_t)plot->keys_a_series).text);
        else
            pfw_buffer_format(out,
                              ", the %zu with the greatest totals have a row each. The last row "
                              "shows the largest of the others.\n",
                              plot->series_count - 1);
    }
    if (plot->omitted.count) {
        pfw_buffer_add_text(out, "Not drawn: ");
        write_names(&plot->omitted, out);
        pfw_buffer_add_text(out, ".\n");
    }
}

/* Ticks */

static double column_ns(const pfw_plot *plot)
{
    return (double)plot->buckets_a_column * (double)plot->bucket_ns;
}

static size_t write_time(const pfw_plot *plot, pfw_wide time_ns, int64_t step_ns, pfw_buffer *label)
{
    label->length = 0;
    pfw_render_with_unit(label, plot->table->texts, plot->time,
                         (pfw_cell)PFW_MIN(PFW_MAX(time_ns, PFW_LEAST_INTEGER), INT64_MAX),
                         pfw_offset_decimals(step_ns));
    return label->length;
}

pfw_plot_tick pfw_plot_ticks(const pfw_plot *plot, double letters_a_column)
{
    pfw_wide end_ns = plot->begin_ns + (pfw_wide)plot->bucket_count * plot->bucket_ns;
    pfw_buffer label = {0};
    int64_t step_ns = plot->bucket_ns;

    for (; step_ns < INT64_MAX / 4; step_ns = (int64_t)pfw_round_step((double)step_ns * 1.1)) {
        size_t first = write_time(plot, plot->begin_ns - plot->begin_ns % step_ns, step_ns, &label);
        size_t last = write_time(plot, end_ns - end_ns % step_ns, step_ns, &label);

        if ((double)step_ns / column_ns(plot) * letters_a_column >=
            (double)(PFW_MAX(first, last) + LETTERS_BETWEEN_TICKS))
            break;
    }
    pfw_buffer_free(&label);

    int64_t past_ns = plot->begin_ns % step_ns;
    pfw_wide first_ns = (pfw_wide)plot->begin_ns - past_ns + (past_ns > 0 ? step_ns : 0);

    /* An axis that is too short for a round time still has its start. */
    return (pfw_plot_tick){(first_ns < end_ns ? first_ns : plot->begin_ns) - step_ns,
                           .step_ns = step_ns};
}

bool pfw_plot_next_tick(const pfw_plot *plot, pfw_plot_tick *tick, pfw_buffer *label)
{
    tick->time_ns += tick->step_ns;
    tick->column = (double)(tick->time_ns - plot->begin_ns) / column_ns(plot);
    write_time(plot, tick->time_ns, tick->step_ns, label);
    return tick->column <= (double)plot->column_count;
}
