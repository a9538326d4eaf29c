#include "write/output.h"

#include "base/endings.h"
#include "write/export.h"
#include "write/format.h"
#include "write/printer.h"

static bool is_export(pfw_format format)
{
    return format == PFW_FORMAT_CHROME || format == PFW_FORMAT_PFW;
}

bool pfw_output_is_dftracer(const pfw_output *output)
{
    return output->format == PFW_FORMAT_PFW ||
           pfw_has_ending(pfw_path_uncompressed(output->path), ".pfw");
}

pfw_status pfw_output_check(const pfw_output *output, const pfw_query *query, pfw_error *error)
{
    bool holds_events = is_export(output->format) || output->format == PFW_FORMAT_LINES;
    bool has_groups = query->group_by || query->aggregates || query->bucket_ns;

    if (holds_events && (has_groups || query->fields))
        return pfw_fail(error, PFW_USAGE,
                        "the format %s holds whole events, so it cannot show %s; use --format "
                        "table, json, csv or tsv",
                        pfw_format_name(output->format), has_groups ? "aggregates" : "--fields");
    if (output->split_bytes && !(is_export(output->format) && output->path))
        return pfw_fail(error, PFW_USAGE,
                        "--split-size needs a pfw or chrome file, as in: --split-size 256MiB -o "
                        "part.pfw.gz");
    return PFW_OK;
}

pfw_status pfw_output_query(const pfw_output *output, pfw_run *run, const pfw_query *query,
                            pfw_query_stats *stats, pfw_error *error)
{
    pfw_outlet *stream;
    pfw_status status;

    PFW_TRY(pfw_output_check(output, query, error));
    PFW_TRY(pfw_outlet_open(output, run, &stream, error));

    if (is_export(output->format))
        status = pfw_export_answer(output, stream, run, query, stats, error);
    else
        status = pfw_print_answer(output, stream, run, query, stats, error);
    if (status == PFW_OK)
        status = pfw_outlet_finish(stream, error);
    pfw_outlet_close(stream);
    return status;
}
