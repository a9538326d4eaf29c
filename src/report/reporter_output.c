/* What a reporter writes: sections, rows, cells and notes. */
#include "report/reporter.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "base/number.h"
#include "base/table.h"
#include "base/texts.h"
#include "write/render.h"

pfw_table *pfw_reporter_section(pfw_reporter *reporter, pfw_section_spec spec)
{
    pfw_table *table = pfw_table_open(reporter->texts, spec.columns, spec.column_count);

    spec.columns = NULL;
    spec.title = pfw_arena_copy(&reporter->result->storage, pfw_bytes_of(spec.title));
    if (table && spec.title &&
        PFW_PUSH(reporter->result->sections, (pfw_section){reporter->report, spec, table, 0}))
        return table;
    pfw_table_close(table);
    reporter->failed = true;
    return NULL;
}

void pfw_reporter_row(pfw_reporter *reporter, pfw_table *table, const pfw_cell *cells)
{
    reporter->failed |= !table || !pfw_table_add_row(table, cells);
}

pfw_table *pfw_reporter_section_of(pfw_reporter *reporter, pfw_section_spec spec,
                                   const pfw_table *rows)
{
    spec.columns = rows->columns;
    spec.column_count = rows->column_count;

    pfw_table *table = pfw_reporter_section(reporter, spec);

    reporter->failed |= !table || !pfw_table_append(table, rows);
    return table;
}

__attribute__((format(printf, 3, 0))) static const char *
format_in(pfw_reporter *reporter, pfw_arena *arena, const char *format, va_list arguments)
{
    char *text;
    const char *kept = NULL;

    locale_t before = pfw_use_c_locale();
    int length = vasprintf(&text, format, arguments);

    uselocale(before);
    if (length >= 0) {
        kept = pfw_arena_copy(arena, pfw_bytes_of(text));
        free(text);
    }
    reporter->failed |= !kept;
    return kept ? kept : "";
}

void pfw_reporter_note(pfw_reporter *reporter, pfw_note_kind kind, const char *format, ...)
{
    pfw_note note = {reporter->report, kind, NULL};
    va_list arguments;

    va_start(arguments, format);
    note.text = format_in(reporter, &reporter->result->storage, format, arguments);
    va_end(arguments);
    reporter->failed |= !PFW_PUSH(reporter->result->notes, note);
}

const char *pfw_reporter_format(pfw_reporter *reporter, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const char *text = format_in(reporter, &reporter->scratch, format, arguments);

    va_end(arguments);
    return text;
}

const char *pfw_reporter_keep(pfw_reporter *reporter, pfw_buffer *text)
{
    const char *kept = pfw_buffer_string(text);

    reporter->failed |= !kept;
    kept = pfw_reporter_format(reporter, "%s", kept ? kept : "");
    pfw_buffer_free(text);
    return kept;
}

pfw_cell pfw_reporter_text(pfw_reporter *reporter, const char *text)
{
    pfw_cell cell = text ? pfw_texts_add(reporter->texts, pfw_bytes_of(text)) : PFW_MISSING;

    reporter->failed |= cell == PFW_MISSING;
    return cell;
}

pfw_cell pfw_reporter_number(pfw_reporter *reporter, pfw_wide number)
{
    pfw_buffer digits = {0};

    if (number >= PFW_LEAST_INTEGER && number <= INT64_MAX)
        return (pfw_cell)number;
    pfw_wide_write(&digits, number);
    pfw_cell cell = pfw_reporter_text(reporter, pfw_buffer_string(&digits));

    pfw_buffer_free(&digits);
    return cell;
}

pfw_wide pfw_reporter_wide(const pfw_reporter *reporter, pfw_cell cell)
{
    pfw_decimal number;
    pfw_wide value;
    bool exact;

    if (pfw_cell_is_integer(cell))
        return cell;
    if (cell != PFW_MISSING && pfw_decimal_parse(pfw_texts_get(reporter->texts, cell), &number) &&
        pfw_decimal_floor(number, 0, &value, &exact))
        return value;
    return 0;
}

void pfw_reporter_add(pfw_reporter *reporter, pfw_cell *sum, pfw_cell more)
{
    if (more != PFW_MISSING)
        *sum = pfw_reporter_number(reporter, pfw_reporter_wide(reporter, *sum) +
                                                 pfw_reporter_wide(reporter, more));
}

pfw_cell pfw_reporter_ratio(const pfw_reporter *reporter, pfw_cell part, pfw_cell whole,
                            double factor)
{
    if (part == PFW_MISSING || whole == PFW_MISSING || whole == 0)
        return PFW_MISSING;
    return pfw_cell_from_real(factor * pfw_reporter_real(reporter, part) /
                              pfw_reporter_real(reporter, whole));
}

const char *pfw_reporter_shown(pfw_reporter *reporter, const pfw_table *table, size_t column,
                               size_t row)
{
    pfw_buffer text = {0};

    pfw_render_for_people(&text, table->texts, &table->columns[column],
                          pfw_cell_at(table, column, row));
    return pfw_reporter_keep(reporter, &text);
}
