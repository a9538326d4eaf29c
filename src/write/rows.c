#include "write/rows.h"

#include "base/texts.h"
#include "write/cell.h"

/* These bound a writer's memory however many texts an answer has. */
enum {
    RECENT_COUNT = 1 << 16,
    MAX_ESCAPED_BYTES = 4 << 20
};

struct pfw_escaped_text {
    pfw_cell cell; /* 0, which is no text, in an empty slot */
    uint32_t offset;
    uint32_t length;
};

static char separator_of(const pfw_style *style)
{
    return style->format == PFW_FORMAT_TSV ? '\t' : ',';
}

void pfw_rows_write_header(pfw_buffer *out, const pfw_table *table, const pfw_style *style)
{
    if (style->format == PFW_FORMAT_JSON)
        return;
    for (size_t at = 0; at < table->column_count; at++) {
        if (at)
            pfw_buffer_add_byte(out, separator_of(style));
        pfw_render_text(out, style, pfw_bytes_of(table->columns[at].name));
    }
    pfw_buffer_add_byte(out, '\n');
}

static bool prepare(pfw_row_writer *writer, const pfw_table *table)
{
    if (!PFW_EXTEND(writer->lead_bounds, table->column_count + 1))
        return false;

    for (size_t at = 0; at < table->column_count; at++) {
        if (at)
            pfw_buffer_add_byte(&writer->leads, separator_of(writer->style));
        if (writer->style->format == PFW_FORMAT_JSON) {
            pfw_render_text(&writer->leads, writer->style, pfw_bytes_of(table->columns[at].name));
            pfw_buffer_add_byte(&writer->leads, ':');
        }
        writer->lead_bounds.items[at + 1] = writer->leads.length;
    }
    writer->recent = calloc(RECENT_COUNT, sizeof *writer->recent);
    return writer->recent && pfw_buffer_string(&writer->leads) &&
           pfw_buffer_string(&writer->escaped);
}

static pfw_bytes escaped_text(pfw_row_writer *writer, const pfw_texts *texts, pfw_type type,
                              pfw_cell cell)
{
    /* The same text is a number in an argument's column and a string in another. */
    size_t number = 2 * pfw_text_number(cell) + (type == PFW_TYPE_ANY);
    struct pfw_escaped_text *slot = &writer->recent[number % RECENT_COUNT];
    pfw_buffer *escaped = &writer->escaped;

    if (slot->cell != cell) {
        if (escaped->length > MAX_ESCAPED_BYTES) {
            memset(writer->recent, 0, RECENT_COUNT * sizeof *writer->recent);
            escaped->length = 0;
        }
        *slot = (struct pfw_escaped_text){cell, (uint32_t)escaped->length, 0};
        pfw_render_cell(escaped, writer->style, texts, type, cell);
        slot->length = (uint32_t)(escaped->length - slot->offset);
    }
    return (pfw_bytes){escaped->data + slot->offset, slot->length};
}

static void write_cells(pfw_row_writer *writer, pfw_buffer *out, const pfw_table *table, size_t row)
{
    const size_t *bounds = writer->lead_bounds.items;

    for (size_t at = 0; at < table->column_count; at++) {
        pfw_type type = table->columns[at].type;
        pfw_cell cell = table->columns[at].cells[row];

        pfw_buffer_add(out,
                       (pfw_bytes){writer->leads.data + bounds[at], bounds[at + 1] - bounds[at]});
        if (pfw_type_holds_texts(type) && pfw_cell_is_text(cell))
            pfw_buffer_add(out, escaped_text(writer, table->texts, type, cell));
        else
            pfw_render_cell(out, writer->style, table->texts, type, cell);
    }
}

static void write_row(pfw_row_writer *writer, pfw_buffer *out, const pfw_table *table, size_t row)
{
    const pfw_style *style = writer->style;
    size_t start = out->length;

    if (style->format == PFW_FORMAT_JSON) {
        pfw_buffer_add_byte(out, '{');
        write_cells(writer, out, table, row);
        pfw_buffer_add_byte(out, '}');
        if (style->as_array && row + 1 < table->row_count)
            pfw_buffer_add_byte(out, ',');
    } else {
        write_cells(writer, out, table, row);
        /* Readers of CSV skip a blank line. */
        if (style->format == PFW_FORMAT_CSV && out->length == start)
            pfw_buffer_add_text(out, "\"\"");
    }
    pfw_buffer_add_byte(out, '\n');
}

pfw_status pfw_row_writer_write(pfw_row_writer *writer, pfw_buffer *out, const pfw_table *table,
                                pfw_error *error)
{
    if (!writer->recent && !prepare(writer, table))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < table->row_count; row++)
        write_row(writer, out, table, row);
    PFW_TRY(pfw_buffer_status(&writer->escaped, error));
    return pfw_buffer_status(out, error);
}

void pfw_row_writer_free(pfw_row_writer *writer)
{
    pfw_buffer_free(&writer->leads);
    pfw_buffer_free(&writer->escaped);
    free(writer->lead_bounds.items);
    free(writer->recent);
}
