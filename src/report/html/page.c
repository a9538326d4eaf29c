/* A report as one HTML page that needs no other file and runs no script. */
#include "report/write.h"

#include "base/human.h"
#include "report/html/chart.h"
#include "report/notes.h"
#include "report/tree.h"
#include "write/cell.h"
#include "write/markup.h"

enum {
    MOST_ROWS = 300 /* of a table, folded away or not */
};

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n";

static const char STYLE[] =
    "<style>\n"
    ":root { color-scheme: light dark; --ink: #1c2330; --faint: #5d6779; --paper: #fff;\n"
    "  --desk: #f3f5f8; --rule: #e0e4eb; --accent: #2f6fce; --warn: #fff5dc }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e3e7ee; --faint: #9aa4b5;\n"
    "  --paper: #1a1f28; --desk: #10141a; --rule: #303846; --accent: #6ea3f2; --warn: #3a3118 } }\n"
    "body { margin: 0 auto; padding: 24px 16px; max-width: 1040px; background: var(--desk);\n"
    "  color: var(--ink); font: 15px/1.45 system-ui, sans-serif }\n"
    "h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere }\n"
    "h2 { margin: 0 0 8px; font-size: 19px }\n"
    "h3 { margin: 22px 0 8px; font-size: 14px }\n"
    "nav { display: flex; flex-wrap: wrap; gap: 4px 18px; margin-top: 8px }\n"
    "a { color: var(--accent); text-decoration: none }\n"
    "section { margin: 18px 0; padding: 20px 24px; background: var(--paper);\n"
    "  border: 1px solid var(--rule); border-radius: 8px }\n"
    "p { margin: 4px 0; overflow-wrap: anywhere }\n"
    ".method, footer, summary { color: var(--faint); font-size: 13px }\n"
    ".method { margin-top: 12px }\n"
    ".warning { margin: 8px 0; padding: 6px 12px; background: var(--warn); border-radius: 4px }\n"
    ".warning::first-letter { text-transform: uppercase }\n"
    ".digest { display: grid; grid-template-columns: max-content 1fr; gap: 8px 20px }\n"
    ".digest p { margin: 0 }\n"
    "summary { margin: 6px 0; cursor: pointer }\n"
    ".scroll { overflow-x: auto }\n"
    "table { width: 100%; border-collapse: collapse; font-size: 13.5px;\n"
    "  font-variant-numeric: tabular-nums }\n"
    "th, td { padding: 4px 8px; text-align: right; white-space: nowrap;\n"
    "  border-bottom: 1px solid var(--rule) }\n"
    "th { color: var(--faint); font-weight: 500 }\n"
    "tr:hover td { background: var(--desk) }\n"
    ".text { text-align: left; white-space: pre-wrap }\n"
    ".long { overflow-wrap: anywhere }\n"
    ".bar { width: 22% }\n"
    ".bar div { height: 9px; background: var(--accent); border-radius: 2px }\n"
    "dl { display: flex; flex-wrap: wrap; gap: 10px 30px; margin: 0 }\n"
    "dt { color: var(--faint); font-size: 13px }\n"
    "dd { margin: 0; font-size: 17px; font-weight: 600 }\n"
    "pre { margin: 0; padding: 12px; overflow-x: auto; background: var(--desk); font-size: 13px }\n"
    "svg { display: block; width: 100%; margin: 8px 0 }\n"
    ".chart text { fill: var(--faint); font-size: 12px }\n"
    ".middle { text-anchor: middle } .end { text-anchor: end } .grid { stroke: var(--rule) }\n"
    ".line { fill: none; stroke: #e8892b; stroke-width: 2.5 }\n"
    ".s0 { fill: var(--accent) } .s1 { fill: #e8892b } .s2 { fill: #2fa384 }\n"
    ".s3 { fill: #b45fc4 } .s4 { fill: #8a94a6 }\n"
    "</style>\n";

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
            pfw_markup_cell(out, table, &table->columns[at], row);
            pfw_buffer_add_text(out, "</td>");
        }
        if (longest > 0)
            pfw_buffer_format(out, "<td class=\"bar\"><div style=\"width: %.1f%%\"></div></td>",
                              100 * bar_at(table, bar, row) / longest);
        pfw_buffer_add_text(out, "</tr>\n");
    }
    pfw_buffer_add_text(out, "</table></div>\n");
}

/* The first open rows show at once, and the rest on a click. */
static void write_table(pfw_buffer *out, const pfw_section *section, const pfw_table *table,
                        size_t open, const char *bar)
{
    size_t end = PFW_MIN(table->row_count, PFW_MAX(MOST_ROWS, section->spec.shown));

    open = PFW_MIN(open, end);
    if (open > 0)
        write_rows(out, table, 0, open, pfw_column_named(table, bar));
    if (open < end) {
        pfw_buffer_format(out, "<details><summary>%zu %s%s</summary>\n", end - open,
                          open ? "more " : "", end - open == 1 ? "row" : "rows");
        write_rows(out, table, open, end, pfw_column_named(table, bar));
        pfw_buffer_add_text(out, "</details>\n");
    }
    if (end < section->all_rows)
        pfw_buffer_format(out, "<p class=\"method\">These are %zu of %s rows.</p>\n", end,
                          pfw_human_count((int64_t)section->all_rows).text);
}

/* One row of figures reads better as tiles. */
static bool is_figures(const pfw_section *section)
{
    const pfw_table *table = section->table;

    for (size_t at = 0; at < table->column_count; at++)
        if (pfw_type_holds_texts(table->columns[at].type))
            return false;
    return table->row_count == 1 && !section->spec.shown && section->spec.chart == PFW_CHART_NONE;
}

static void write_figures(pfw_buffer *out, const pfw_table *table)
{
    pfw_buffer_add_text(out, "<dl>\n");
    for (size_t at = 0; at < table->column_count; at++) {
        if (table->columns[at].cells[0] == PFW_MISSING)
            continue;
        pfw_buffer_add_text(out, "<div>");
        pfw_markup_element(out, "dt", table->columns[at].name);
        pfw_buffer_add_text(out, "<dd>");
        pfw_markup_cell(out, table, &table->columns[at], 0);
        pfw_buffer_add_text(out, "</dd></div>\n");
    }
    pfw_buffer_add_text(out, "</dl>\n");
}

static void write_tree(pfw_buffer *out, const pfw_section *section)
{
    pfw_table *outline = pfw_tree_outline(section->table, PFW_MAX(MOST_ROWS, section->spec.shown));

    pfw_flame_draw(out, section->table);
    if (outline)
        write_table(out, section, outline, 0, section->spec.bar);
    out->failed |= !outline;
    pfw_table_close(outline);
}

static void write_section(pfw_buffer *out, const pfw_section *section)
{
    const pfw_section_spec *spec = &section->spec;
    size_t open = spec->shown ? spec->shown : SIZE_MAX;

    pfw_markup_element(out, "h3", spec->title);
    if (spec->chart == PFW_CHART_FLAME)
        write_tree(out, section);
    else if (is_figures(section))
        write_figures(out, section->table);
    else if (!pfw_chart_draw(out, section))
        write_table(out, section, section->table, open, spec->bar);
    else if (!spec->is_only_drawn)
        write_table(out, section, section->table, spec->chart == PFW_CHART_BARS ? open : 0, NULL);
}

static size_t write_notes(pfw_buffer *out, const pfw_result *result, const char *report,
                          pfw_note_kind kind)
{
    static const char *const tags[] = {"p", "p class=\"method\"", "p class=\"warning\""};
    size_t count = 0;

    for (size_t at = 0; at < result->notes.count; at++) {
        const pfw_note *note = &result->notes.items[at];

        if (note->kind != kind || strcmp(note->report, report) != 0)
            continue;
        if (out)
            pfw_markup_element(out, tags[kind], note->text);
        count++;
    }
    return count;
}

static bool holds(const pfw_result *result, const char *report)
{
    for (size_t at = 0; at < result->sections.count; at++)
        if (strcmp(result->sections.items[at].report, report) == 0)
            return true;
    return write_notes(NULL, result, report, PFW_NOTE_WARNING) > 0;
}

static void write_report(pfw_buffer *out, const pfw_result *result, const pfw_report_style *style,
                         const char *report, bool has_digest)
{
    pfw_buffer_format(out, "<section id=\"%s\">\n<h2>%s</h2>\n", report,
                      pfw_report_heading(report));
    if (!has_digest || strcmp(report, "summary") != 0)
        write_notes(out, result, report, PFW_NOTE_FINDING);
    write_notes(out, result, report, PFW_NOTE_WARNING);
    for (size_t at = 0; at < result->sections.count; at++) {
        const pfw_section *section = &result->sections.items[at];

        if (strcmp(section->report, report) == 0 && section->table->row_count > 0 &&
            pfw_style_wants(style, section))
            write_section(out, section);
    }
    if (result->report.workload && strcmp(report, "dlio") == 0) {
        /* It holds no text of the trace, and no character that HTML would read as markup. */
        pfw_buffer_format(out,
                          "<details%s><summary>The workload</summary><pre>%s</pre></details>\n",
                          has_digest ? "" : " open", result->report.workload);
    }
    write_notes(out, result, report, PFW_NOTE_METHOD);
    pfw_buffer_add_text(out, "</section>\n");
}

/* What a colleague should read if they read nothing else. Models are not news of the job. */
static void write_digest(pfw_buffer *out, const pfw_result *result)
{
    const char *report;

    pfw_buffer_add_text(out, "<nav>\n");
    for (size_t at = 0; (report = pfw_report_name(at)); at++)
        if (holds(result, report))
            pfw_buffer_format(out, "<a href=\"#%s\">%s</a>\n", report, report);
    pfw_buffer_add_text(out, "</nav>\n<section>\n<h2>In short</h2>\n<div class=\"digest\">\n");
    for (size_t at = 0; (report = pfw_report_name(at)) && strcmp(report, "fit") != 0; at++) {
        if (write_notes(NULL, result, report, PFW_NOTE_FINDING) == 0)
            continue;
        pfw_buffer_format(out, "<a href=\"#%s\">%s</a><div>\n", report, report);
        write_notes(out, result, report, PFW_NOTE_FINDING);
        pfw_buffer_add_text(out, "</div>\n");
    }
    pfw_buffer_add_text(out, "</div>\n</section>\n");
}

void pfw_write_page(pfw_buffer *out, const pfw_result *result, const pfw_report_style *style)
{
    const char *report;
    size_t reports = 0;

    for (size_t at = 0; (report = pfw_report_name(at)); at++)
        reports += holds(result, report);

    pfw_buffer_add_text(out, HEAD);
    pfw_markup_element(out, "title", style->subject);
    pfw_buffer_format(out, "%s</head>\n<body>\n", STYLE);
    pfw_markup_element(out, "h1", style->subject);
    if (style->selection)
        pfw_markup_element(out, "p class=\"warning\"", style->selection);
    write_notes(out, result, PFW_ALL_REPORTS, PFW_NOTE_WARNING);
    if (reports > 1)
        write_digest(out, result);
    for (size_t at = 0; (report = pfw_report_name(at)); at++)
        if (holds(result, report))
            write_report(out, result, style, report, reports > 1);
    pfw_buffer_add_text(out,
                        "<footer>Made by pfw-report " PFW_VERSION ".</footer>\n</body>\n</html>\n");
}
