#include "write/render.h"

#include "base/terminal.h"
#include "write/layout.h"
#include "write/rows.h"

static pfw_status render_aligned(pfw_buffer *out, const pfw_table *table, const pfw_style *style,
                                 pfw_error *error)
{
    pfw_layout *layout = pfw_layout_open(table, style);

    if (!layout)
        return pfw_fail_memory(error);
    pfw_layout_write_header(layout, out, table);
    pfw_layout_write_rows(layout, out, table);
    pfw_layout_close(layout);
    return pfw_buffer_status(out, error);
}

static pfw_status add_rows(pfw_buffer *out, const pfw_table *table, const pfw_style *style,
                           pfw_error *error)
{
    const size_t rows_at_once = 4096; /* the writer reserves far more room than it uses */
    pfw_row_writer writer = {.style = style};
    pfw_arena storage = {0};
    pfw_status status = PFW_OK;

    for (size_t first = 0; status == PFW_OK && first < table->row_count; first += rows_at_once) {
        pfw_rows rows;

        pfw_arena_clear(&storage);
        status = pfw_rows_of_table(
            &rows, table, first, PFW_MIN(table->row_count - first, rows_at_once), &storage, error);
        if (status == PFW_OK)
            status = pfw_row_writer_write(&writer, out, &rows, error);
    }
    pfw_arena_free(&storage);
    pfw_row_writer_free(&writer);
    return status;
}

static pfw_status render_rows(pfw_buffer *out, const pfw_table *table, const pfw_style *style,
                              pfw_error *error)
{
    bool is_array = style->format == PFW_FORMAT_JSON && style->as_array;

    if (is_array)
        pfw_buffer_add_text(out, table->row_count ? "[\n" : "[");
    pfw_rows_write_header(out, table, style);
    PFW_TRY(add_rows(out, table, style, error));

    if (is_array && table->row_count)
        out->length -= strlen(",\n");
    if (is_array)
        pfw_buffer_add_text(out, table->row_count ? "\n]" : "]");
    return pfw_buffer_status(out, error);
}

static pfw_status render_json_for_terminal(pfw_buffer *out, const pfw_table *table,
                                           const pfw_style *style, pfw_error *error)
{
    pfw_buffer json = {0};
    pfw_status status = render_rows(&json, table, style, error);

    pfw_terminal_json(out, pfw_buffer_bytes(&json));
    pfw_buffer_free(&json);
    return status == PFW_OK ? pfw_buffer_status(out, error) : status;
}

pfw_status pfw_render_table(pfw_buffer *out, const pfw_table *table, const pfw_style *style,
                            pfw_error *error)
{
    if (style->format == PFW_FORMAT_TABLE)
        return render_aligned(out, table, style, error);
    if (style->format == PFW_FORMAT_JSON && style->terminal_width)
        return render_json_for_terminal(out, table, style, error);
    return render_rows(out, table, style, error);
}
