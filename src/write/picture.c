#include "write/picture.h"

#include "write/plot_svg.h"
#include "write/plot_text.h"
#include "write/render.h"

static pfw_status draw(pfw_plot *plot, const pfw_output *output, pfw_buffer *out, pfw_error *error)
{
    const pfw_style as_rows = {PFW_FORMAT_TABLE, output->terminal_width, .colour = output->colour};
    bool can_be_drawn = plot->time && plot->panels.count;

    if (output->format == PFW_FORMAT_SVG && !can_be_drawn)
        return pfw_fail(error, PFW_USAGE,
                        "a picture needs the bucket, every key and a column of numbers, such as "
                        "count, among the columns");
    if (output->format == PFW_FORMAT_SVG)
        pfw_plot_write_svg(plot, out);
    else if (can_be_drawn && plot->table->row_count)
        pfw_plot_write_text(plot, output, out);
    else
        return pfw_render_table(out, plot->table, &as_rows, error);
    return pfw_buffer_status(out, error);
}

pfw_status pfw_draw_answer(const pfw_output *output, pfw_output_stream *stream, pfw_run *run,
                           const pfw_plan *plan, pfw_query_stats *stats, pfw_error *error)
{
    size_t most_panels =
        output->format == PFW_FORMAT_SVG ? PFW_MOST_SVG_PANELS : PFW_MOST_TEXT_PANELS;
    pfw_buffer text = {0};
    pfw_table *table;
    pfw_plot plot;

    PFW_TRY(pfw_plan_collect(run, plan, &table, stats, error));

    pfw_status status = pfw_plot_start(&plot, table, plan, most_panels)
                            ? draw(&plot, output, &text, error)
                            : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = pfw_output_stream_write(stream, &text, error);
    pfw_buffer_free(&text);
    pfw_plot_free(&plot);
    pfw_table_close(table);
    return status;
}
