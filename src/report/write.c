/* The formats that programs read. */
#include "report/write.h"

#include "base/json_writer.h"
#include "base/suggest.h"
#include "base/terminal.h"
#include "report/gpu/names.h"
#include "report/html/chart.h"
#include "report/notes.h"
#include "report/tree.h"
#include "write/render.h"

enum {
    MOST_TABLES = 64
};

static pfw_status check_table_name(const pfw_report *report, const char *name, pfw_error *error)
{
    const char *names[MOST_TABLES + 2] = {0};
    size_t count = PFW_MIN(report->table_count, MOST_TABLES);
    size_t chosen;

    for (size_t at = 0; at < count; at++)
        names[at] = report->tables[at].name;
    names[count] = PFW_NOTES;
    return pfw_choose("table", pfw_bytes_of(name), names, &chosen, error);
}

static pfw_status write_json(pfw_buffer *out, const pfw_result *result,
                             const pfw_report_style *style, pfw_error *error)
{
    const pfw_style rows = {PFW_FORMAT_JSON, style->terminal_width, .as_array = true};

    pfw_json_begin_object(out, NULL);
    for (size_t at = 0; at < result->sections.count; at++) {
        const pfw_section *section = &result->sections.items[at];

        if (section->spec.is_only_drawn || !pfw_style_wants(style, section))
            continue;
        if (pfw_json_begin_value(out, NULL))
            pfw_buffer_add_byte(out, '\n');
        pfw_buffer_format(out, "\"%s\": ", section->spec.name);
        PFW_TRY(pfw_render_table(out, section->table, &rows, error));
    }
    pfw_json_end_object(out);
    pfw_buffer_add_byte(out, '\n');
    return PFW_OK;
}

/* One table is plain CSV or TSV. Several each follow their name, and an empty line parts them. */
static pfw_status write_separated(pfw_buffer *out, const pfw_result *result,
                                  const pfw_report_style *style, pfw_error *error)
{
    const pfw_style rows = {.format =
                                style->format == PFW_REPORT_CSV ? PFW_FORMAT_CSV : PFW_FORMAT_TSV,
                            .terminal_width = style->terminal_width};
    const char *separator = "";
    size_t count = result->report.table_count;

    for (size_t at = 0; at < result->sections.count; at++)
        count -= result->sections.items[at].spec.is_extra;
    for (size_t at = 0; at < result->sections.count; at++) {
        const pfw_section *section = &result->sections.items[at];

        if (section->spec.is_only_drawn || !pfw_style_wants(style, section) ||
            (section->spec.is_extra && !style->table))
            continue;
        if (!style->table && count > 1)
            pfw_buffer_format(out, "%s# %s\n", separator, section->spec.name);
        PFW_TRY(pfw_render_table(out, section->table, &rows, error));
        separator = "\n";
    }
    return PFW_OK;
}

static const pfw_table *chosen_table(const pfw_report *report, const char *name)
{
    for (size_t at = 1; name && strcmp(name, PFW_NOTES) != 0 && at < report->table_count; at++)
        if (strcmp(report->tables[at].name, name) == 0)
            return report->tables[at].table;
    return report->tables[0].table;
}

static void write_folded(pfw_buffer *out, const pfw_table *tree)
{
    for (size_t row = 0; row < tree->row_count; row++) {
        pfw_cell self_ns = tree->columns[PFW_TREE_SELF].cells[row];

        if (self_ns == 0)
            continue;
        pfw_terminal_text(out, pfw_texts_get(tree->texts, tree->columns[PFW_TREE_PATH].cells[row]));
        pfw_buffer_add_byte(out, ' ');
        pfw_render_json_value(out, tree->texts, PFW_TYPE_DURATION, self_ns);
        pfw_buffer_add_byte(out, '\n');
    }
}

pfw_status pfw_report_write(pfw_buffer *out, pfw_report *report, const pfw_report_style *style,
                            pfw_error *error)
{
    pfw_result *result = (pfw_result *)report;
    bool wants_notes =
        style->table ? strcmp(style->table, PFW_NOTES) == 0 : style->format == PFW_REPORT_JSON;

    if (style->table)
        PFW_TRY(check_table_name(report, style->table, error));
    if (wants_notes && !pfw_notes_add_section(result))
        return pfw_fail_memory(error);
    if ((style->format == PFW_REPORT_TABLE || style->format == PFW_REPORT_HTML) &&
        !pfw_shorten_kernel_names(result))
        return pfw_fail_memory(error);
    switch (style->format) {
    case PFW_REPORT_TABLE:
        pfw_write_screen(out, result, style);
        break;
    case PFW_REPORT_JSON:
        PFW_TRY(write_json(out, result, style, error));
        break;
    case PFW_REPORT_CSV:
    case PFW_REPORT_TSV:
        PFW_TRY(write_separated(out, result, style, error));
        break;
    case PFW_REPORT_HTML:
        pfw_write_page(out, result, style);
        break;
    case PFW_REPORT_FOLDED:
        write_folded(out, chosen_table(report, style->table));
        break;
    case PFW_REPORT_SVG:
        pfw_flame_draw(out, chosen_table(report, style->table));
        break;
    case PFW_REPORT_YAML:
        pfw_notes_write_comments(out, result);
        pfw_buffer_add_text(out, report->workload);
        break;
    }
    return pfw_buffer_status(out, error);
}
