/* A report for a terminal: findings, tables, and how to read them. */
#include "report/write.h"

#include "base/human.h"
#include "base/table.h"
#include "base/terminal.h"
#include "report/bins.h"
#include "report/tree.h"
#include "write/render.h"

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define PLAIN "\033[0m"

enum {
    WIDEST_PROSE = 100
};

static void write_wrapped(pfw_buffer *out, pfw_bytes text, size_t width)
{
    while (text.length > width) {
        const char *space = memrchr(text.data, ' ', width + 1);

        if (!space)
            break;
        pfw_buffer_add(out, (pfw_bytes){text.data, (size_t)(space - text.data)});
        pfw_buffer_add_byte(out, '\n');
        text = pfw_bytes_after(text, (size_t)(space - text.data) + 1);
    }
    pfw_buffer_add(out, text);
}

static void write_prose(pfw_buffer *out, const pfw_report_style *style, const char *colour,
                        const char *text)
{
    pfw_buffer safe = {0};

    pfw_terminal_text(&safe, pfw_bytes_of(text));
    pfw_buffer_add_text(out, style->colour ? colour : "");
    write_wrapped(out, pfw_buffer_bytes(&safe),
                  style->terminal_width ? PFW_MIN(style->terminal_width, WIDEST_PROSE) : SIZE_MAX);
    pfw_buffer_add_text(out, style->colour && *colour ? PLAIN "\n" : "\n");
    out->failed |= safe.failed;
    pfw_buffer_free(&safe);
}

static void start_paragraph(pfw_buffer *out)
{
    if (out->length > 0)
        pfw_buffer_add_byte(out, '\n');
}

/* On one line however long, so that it can be copied. */
static void write_command(pfw_buffer *out, const char *command)
{
    pfw_buffer_add_text(out, "    ");
    pfw_terminal_text(out, pfw_bytes_of(command));
    pfw_buffer_add_byte(out, '\n');
}

static bool is_command(const pfw_result *result, size_t at)
{
    return at < result->notes.count && result->notes.items[at].kind == PFW_NOTE_COMMAND;
}

/* A note and its command are a paragraph of their own. */
static void write_notes(pfw_buffer *out, const pfw_result *result, const pfw_report_style *style,
                        pfw_note_kind kind)
{
    bool continues = false;

    for (size_t at = 0; !style->table && at < result->notes.count; at++) {
        if (result->notes.items[at].kind != kind)
            continue;

        bool has_command = is_command(result, at + 1);

        if (!continues || has_command)
            start_paragraph(out);
        write_prose(out, style, kind == PFW_NOTE_METHOD ? FAINT : "", result->notes.items[at].text);
        if (has_command)
            write_command(out, result->notes.items[at + 1].text);
        continues = !has_command;
    }
}

static bool is_too_wide(const pfw_table *table, size_t width)
{
    const pfw_style plain = {.format = PFW_FORMAT_TABLE};
    pfw_buffer text = {0};
    pfw_error error;
    size_t column = 0;

    if (pfw_render_table(&text, table, &plain, &error) == PFW_OK)
        for (size_t at = 0; at < text.length && column <= width; at++)
            column = text.data[at] == '\n' ? 0 : column + 1;
    pfw_buffer_free(&text);
    return column > width;
}

/* Those whose names start with prefix; or if that is NULL, those with nothing to show. */
static void drop_columns(pfw_table *table, const char *prefix)
{
    size_t kept = 0;

    for (size_t at = 0; at < table->column_count; at++) {
        const pfw_column *column = &table->columns[at];

        if (prefix ? !pfw_bytes_starts_with(pfw_bytes_of(column->name), prefix)
                   : !pfw_column_is_empty(column, 0, table->row_count))
            table->columns[kept++] = *column;
    }
    table->column_count = kept;
}

static void write_table(pfw_buffer *out, pfw_table table, const pfw_section_spec *spec,
                        const pfw_report_style *style)
{
    /* A command that is cut to fit cannot be copied. */
    unsigned width = spec->told && style->table ? 0 : style->terminal_width;
    const pfw_style rows = {PFW_FORMAT_TABLE, width, style->colour, .bar_column = spec->bar};
    pfw_column *columns = calloc(table.column_count, sizeof *columns);
    pfw_error error;

    if (!columns) {
        out->failed = true;
        return;
    }
    table.columns = memcpy(columns, table.columns, table.column_count * sizeof *columns);
    if (!style->table)
        table.column_count -= spec->told;
    if (spec->hides_empty)
        drop_columns(&table, NULL);
    for (size_t at = 0; at < PFW_MAX_SERIES && spec->spare[at] && width; at++)
        if (is_too_wide(&table, width))
            drop_columns(&table, spec->spare[at]);
    out->failed |= pfw_render_table(out, &table, &rows, &error) != PFW_OK;
    free(columns);
}

static bool is_empty_bin(const pfw_table *bins, size_t row)
{
    for (size_t at = PFW_BIN_FIRST_COUNT; at < bins->column_count; at++)
        if (bins->columns[at].cells[row] != 0)
            return false;
    return true;
}

/* A histogram with each stretch of empty bins as one row. NULL if memory is short. */
static pfw_table *join_empty_bins(const pfw_table *bins)
{
    pfw_table *joined = pfw_table_open(bins->texts, bins->columns, bins->column_count);

    if (!joined || !pfw_table_reserve(joined, bins->row_count)) {
        pfw_table_close(joined);
        return NULL;
    }
    for (size_t row = 0; row < bins->row_count; row++) {
        bool continues = row > 0 && is_empty_bin(bins, row) && is_empty_bin(bins, row - 1);

        joined->row_count += !continues;
        for (size_t at = continues ? PFW_BIN_TO : PFW_BIN_FROM; at < bins->column_count; at++)
            joined->columns[at].cells[joined->row_count - 1] = bins->columns[at].cells[row];
    }
    return joined;
}

static void write_section(pfw_buffer *out, const pfw_section *section,
                          const pfw_report_style *style)
{
    bool is_tree = section->spec.chart == PFW_CHART_FLAME;
    bool is_bins = section->spec.chart == PFW_CHART_BINS;
    pfw_table *outline = is_tree   ? pfw_tree_outline(section->table, section->spec.shown)
                         : is_bins ? join_empty_bins(section->table)
                                   : NULL;
    pfw_table table = outline ? *outline : pfw_section_shown(section);
    pfw_buffer title = {0};

    pfw_buffer_add_text(&title, section->spec.title);
    if (!is_bins && table.row_count < section->all_rows)
        pfw_buffer_format(&title, " (%zu of %s; --limit N shows more)", table.row_count,
                          pfw_human_count((int64_t)section->all_rows).text);
    out->failed |= !pfw_buffer_string(&title) || ((is_tree || is_bins) && !outline);
    if (!out->failed) {
        start_paragraph(out);
        write_prose(out, style, BOLD, title.data);
        write_table(out, table, &section->spec, style);
    }
    pfw_buffer_free(&title);
    pfw_table_close(outline);
}

void pfw_write_screen(pfw_buffer *out, const pfw_result *result, const pfw_report_style *style)
{
    write_notes(out, result, style, PFW_NOTE_FINDING);
    for (size_t at = 0; at < result->sections.count; at++) {
        const pfw_section *section = &result->sections.items[at];

        if (!section->spec.is_only_drawn && section->table->row_count > 0 &&
            pfw_style_wants(style, section))
            write_section(out, section, style);
    }
    if (out->length > 0)
        write_notes(out, result, style, PFW_NOTE_METHOD);
}
