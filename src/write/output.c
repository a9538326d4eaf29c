/* pfw/write.h: checks an output, opens it, and chooses its writer. */
#include "pfw/write.h"

#include "exec/plan.h"
#include "write/export.h"
#include "write/format.h"
#include "write/picture.h"
#include "write/printer.h"

static bool is_export(pfw_format format)
{
    return format == PFW_FORMAT_CHROME || format == PFW_FORMAT_PFW;
}

static bool is_picture(pfw_format format)
{
    return format == PFW_FORMAT_CHART || format == PFW_FORMAT_SVG;
}

pfw_status pfw_output_check(const pfw_output *output, const pfw_plan *plan, pfw_error *error)
{
    if ((unsigned)output->format > PFW_FORMAT_SVG)
        return pfw_fail(error, PFW_USAGE, "there is no such format");
    PFW_TRY(pfw_plan_check(plan, error));

    bool holds_events = is_export(output->format) || output->format == PFW_FORMAT_LINES;
    pfw_plan_outline outline = pfw_plan_describe(plan);

    if (holds_events && (!outline.is_of_events || outline.is_projected))
        return pfw_fail(error, PFW_USAGE,
                        "the format %s holds whole events, so it cannot show %s; use the format "
                        "table, json, csv or tsv",
                        pfw_format_name(output->format),
                        outline.is_of_events ? "chosen fields" : "aggregates");
    if (is_picture(output->format) && !outline.has_buckets)
        return pfw_fail(
            error, PFW_USAGE,
            "the format %s draws groups over time, so it needs buckets, as in --bucket 1s",
            pfw_format_name(output->format));
    if (output->split_bytes && !(is_export(output->format) && output->path))
        return pfw_fail(error, PFW_USAGE,
                        "a split needs a pfw or chrome file to write, such as part.pfw.gz");
    return PFW_OK;
}

static pfw_status write_answer(const pfw_output *output, pfw_output_stream *stream, pfw_run *run,
                               const pfw_plan *plan, pfw_query_stats *stats, pfw_error *error)
{
    if (is_export(output->format))
        return pfw_export_answer(output, stream, run, plan, stats, error);
    if (is_picture(output->format))
        return pfw_draw_answer(output, stream, run, plan, stats, error);
    if (output->format != PFW_FORMAT_LINES)
        return pfw_print_answer(output, stream, run, plan, stats, error);

    pfw_plan *with_lines = pfw_plan_extend(plan);

    pfw_plan_keep_lines(with_lines);

    pfw_status status = with_lines ? pfw_print_answer(output, stream, run, with_lines, stats, error)
                                   : pfw_fail_memory(error);

    pfw_plan_close(with_lines);
    return status;
}

pfw_status pfw_output_plan(const pfw_output *output, pfw_run *run, const pfw_plan *plan,
                           pfw_query_stats *stats, pfw_error *error)
{
    pfw_output_stream *stream;

    PFW_TRY(pfw_output_check(output, plan, error));
    PFW_TRY(pfw_output_stream_open(output, run, &stream, error));

    pfw_status status = write_answer(output, stream, run, plan, stats, error);

    if (status == PFW_OK)
        status = pfw_output_stream_finish(stream, error);
    pfw_output_stream_close(stream);
    return status;
}

pfw_status pfw_output_query(const pfw_output *output, pfw_run *run, const pfw_query *query,
                            pfw_query_stats *stats, pfw_error *error)
{
    pfw_query without_lines = *query;

    without_lines.lines = false;

    pfw_plan *plan = pfw_plan_open_query(&without_lines);
    pfw_status status = pfw_output_plan(output, run, plan, stats, error);

    pfw_plan_close(plan);
    return status;
}
