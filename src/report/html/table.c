#include "report/html/table.h"

#include <time.h>

#include "base/clock.h"
#include "base/date.h"
#include "base/human.h"
#include "write/cell.h"
#include "write/markup.h"

/* A timestamp is a date, with the number that --ts takes as its hint. */
static void write_cell(pfw_buffer *out, const pfw_table *table, const pfw_column *column,
                       size_t row)
{
    pfw_cell cell = column->cells[row];
    time_t seconds = (time_t)(cell / PFW_SECOND_NS);
    char date[sizeof "2001-01-01 00:00:00"];
    struct tm parts;

    if (column->type != PFW_TYPE_TIMESTAMP || cell < PFW_FIRST_DATED_NS ||
        !gmtime_r(&seconds, &parts) || !strftime(date, sizeof date, "%F %T", &parts)) {
        pfw_markup_cell(out, table, column, row);
        return;
    }
    pfw_buffer_add_text(out, "<span title=\"");
    pfw_markup_cell(out, table, column, row);
    pfw_buffer_format(out, "\">%s UTC</span>", date);
}

static const char *class_of(const pfw_table *table, const pfw_column *column, size_t row)
{
    enum {
        LONG_TEXT = 40
    };
    pfw_cell cell = row < table->row_count ? column->cells[row] : PFW_MISSING;

    if (!pfw_type_holds_texts(column->type))
        return "";
    return pfw_cell_is_text(cell) && pfw_texts_get(table->texts, cell).length > LONG_TEXT
               ? " class=\"text long\""
               : " class=\"text\"";
}

static double bar_at(const pfw_table *table, const pfw_column *bar, size_t row)
{
    return PFW_MAX(pfw_cell_magnitude(table->texts, bar->type, bar->cells[row]), 0);
}

static void write_rows(pfw_buffer *out, const pfw_table *table, size_t first, size_t end,
                       const pfw_column *bar)
{
    double longest = 0;

    for (size_t row = 0; bar && row < table->row_count; row++)
        longest = PFW_MAX(longest, bar_at(table, bar, row));

    pfw_buffer_add_text(out, "<div class=\"scroll\"><table>\n<tr>");
    for (size_t at = 0; at < table->column_count; at++) {
        pfw_buffer_format(out, "<th%s>", class_of(table, &table->columns[at], SIZE_MAX));
        pfw_markup_text(out, pfw_bytes_of(table->columns[at].name));
        pfw_buffer_add_text(out, "</th>");
    }
    pfw_buffer_add_text(out, longest > 0 ? "<th></th></tr>\n" : "</tr>\n");

    for (size_t row = first; row < end; row++) {
        pfw_buffer_add_text(out, "<tr>");
        for (size_t at = 0; at < table->column_count; at++) {
            pfw_buffer_format(out, "<td%s>", class_of(table, &table->columns[at], row));
            write_cell(out, table, &table->columns[at], row);
            pfw_buffer_add_text(out, "</td>");
        }
        if (longest > 0)
            pfw_buffer_format(out, "<td class=\"bar\"><div style=\"width: %.1f%%\"></div></td>",
                              100 * bar_at(table, bar, row) / longest);
        pfw_buffer_add_text(out, "</tr>\n");
    }
    pfw_buffer_add_text(out, "</table></div>\n");
}

/* The same, without the columns that are empty in these rows. */
static void write_part(pfw_buffer *out, const pfw_table *table, size_t first, size_t end,
                       const char *bar)
{
    pfw_table kept = *table;

    kept.columns = calloc(table->column_count + 1, sizeof *kept.columns);
    kept.column_count = 0;
    for (size_t at = 0; kept.columns && at < table->column_count; at++)
        if (!pfw_column_is_empty(&table->columns[at], first, end))
            kept.columns[kept.column_count++] = table->columns[at];
    write_rows(out, &kept, first, end, pfw_column_named(&kept, bar));
    out->failed |= !kept.columns;
    free(kept.columns);
}

void pfw_html_table(pfw_buffer *out, const pfw_section *section, const pfw_table *table,
                    size_t open, const char *bar)
{
    size_t end = PFW_MIN(table->row_count, pfw_html_most_rows(section));
    pfw_human all = pfw_human_count((int64_t)section->all_rows);

    open = PFW_MIN(open, end);
    if (open > 0)
        write_part(out, table, 0, open, bar);
    if (open < end) {
        pfw_buffer_format(out, "<details><summary>%zu %s%s", end - open, open ? "more " : "",
                          end - open == 1 ? "row" : "rows");
        if (end < section->all_rows)
            pfw_buffer_format(out, ", of %s in all", all.text);
        pfw_buffer_add_text(out, "</summary>\n");
        write_part(out, table, open, end, bar);
        pfw_buffer_add_text(out, "</details>\n");
    } else if (end < section->all_rows) {
        pfw_buffer_format(out, "<p class=\"method\">These are %zu of %s rows.</p>\n", end,
                          all.text);
    }
}

static bool is_figures(const pfw_section *section)
{
    const pfw_table *table = section->table;

    for (size_t at = 0; at < table->column_count; at++)
        if (pfw_type_holds_texts(table->columns[at].type))
            return false;
    return table->row_count == 1 && !section->spec.shown && section->spec.chart == PFW_CHART_NONE;
}

bool pfw_html_tiles(pfw_buffer *out, const pfw_section *section)
{
    const pfw_table *table = section->table;

    if (!is_figures(section))
        return false;
    pfw_buffer_add_text(out, "<dl>\n");
    for (size_t at = 0; at < table->column_count; at++) {
        if (table->columns[at].cells[0] == PFW_MISSING)
            continue;
        pfw_buffer_add_text(out, "<div>");
        pfw_markup_element(out, "dt", table->columns[at].name);
        pfw_buffer_add_text(out, "<dd>");
        write_cell(out, table, &table->columns[at], 0);
        pfw_buffer_add_text(out, "</dd></div>\n");
    }
    pfw_buffer_add_text(out, "</dl>\n");
    return true;
}
