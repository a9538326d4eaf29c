/* /api/query, /api/histogram and /api/export: what pfw-query and pfw-report would answer. */
#include <unistd.h>

#include "base/human.h"
#include "base/io.h"
#include "base/units.h"
#include "exec/histogram.h"
#include "pfw/write.h"
#include "view/call.h"

static pfw_status read_query(pfw_call *call, pfw_query *query, pfw_error *error)
{
    const char *bucket = pfw_call_text(call, "bucket");
    int64_t limit;

    PFW_TRY(pfw_call_integer(call, "limit", 1, PFW_VIEW_MAX_ROWS, &limit, error));
    PFW_TRY(pfw_call_select(call, error));
    *query = (pfw_query){.selection = call->selection,
                         .fields = pfw_call_text(call, "fields"),
                         .lines = pfw_call_text(call, "lines") != NULL,
                         .group_by = pfw_call_text(call, "group-by"),
                         .aggregates = pfw_call_text(call, "agg"),
                         .approximate = pfw_call_text(call, "approx") != NULL,
                         .sort = pfw_call_text(call, "sort"),
                         .limited = true,
                         .limit = (uint64_t)limit};
    return bucket ? pfw_whole_parse(pfw_bytes_of(bucket), PFW_QUANTITY_TIME, 1, &query->bucket_ns,
                                    error)
                  : PFW_OK;
}

pfw_status pfw_answer_query(pfw_call *call, pfw_error *error)
{
    pfw_buffer *out = &call->reply;
    pfw_query_stats stats = {0};
    pfw_query query;
    pfw_table *table;

    PFW_TRY(read_query(call, &query, error));
    PFW_TRY(pfw_query_collect(call->viewer->run, &query, &table, &stats, error));

    pfw_json_begin_object(out, NULL);
    pfw_json_add_integer(out, "groups", stats.groups);
    pfw_json_add_integer(out, "leftOut", stats.left_out);
    pfw_json_add_integer(out, "estimated", stats.estimated + stats.cut);
    pfw_json_begin_array(out, "lines");
    for (size_t row = 0; table->lines && row < table->row_count; row++)
        pfw_json_add_string(out, NULL, table->lines[row]);
    pfw_json_end_array(out);

    pfw_status status = pfw_call_add_table(call, "rows", table, error);

    pfw_json_end_object(out);
    pfw_table_close(table);
    return status;
}

/* The counts of negative durations, of zero, and of each power of two of nanoseconds. */
pfw_status pfw_answer_histogram(pfw_call *call, pfw_error *error)
{
    pfw_histogram histogram;

    PFW_TRY(pfw_call_select(call, error));

    pfw_plan *plan = pfw_plan_open(call->selection);

    pfw_plan_histogram(plan, "dur", &histogram);
    PFW_TRY(pfw_call_run(call, plan, error));

    pfw_json_begin_array(&call->reply, NULL);
    for (size_t bin = 0; bin < PFW_BIN_COUNT; bin++)
        pfw_json_add_integer(&call->reply, NULL, histogram.counts[bin]);
    pfw_json_end_array(&call->reply);
    return PFW_OK;
}

static pfw_status check_export_size(const pfw_call *call, pfw_error *error)
{
    const pfw_query query = {.selection = call->selection, .aggregates = "count"};
    pfw_table *table;

    PFW_TRY(pfw_query_collect(call->viewer->run, &query, &table, NULL, error));

    int64_t count = table->columns[0].cells[0];

    pfw_table_close(table);
    if (count > PFW_VIEW_MAX_EXPORTED)
        return pfw_fail(error, PFW_BAD_INPUT,
                        "this window has %s events, and a download holds at most %s. Zoom in or "
                        "filter, or run pfw-query with --format chrome",
                        pfw_human_count(count).text, pfw_human_count(PFW_VIEW_MAX_EXPORTED).text);
    return PFW_OK;
}

pfw_status pfw_answer_export(pfw_call *call, pfw_error *error)
{
    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(check_export_size(call, error));

    /* A slow download then holds neither memory nor the run. */
    int descriptor = pfw_scratch_file(pfw_temporary_folder());

    if (descriptor < 0)
        return pfw_fail_errno(error, "cannot make a temporary file in %s", pfw_temporary_folder());
    if (!(call->file = fdopen(descriptor, "r"))) {
        close(descriptor);
        return pfw_fail_memory(error);
    }

    pfw_output output = {.format = PFW_FORMAT_CHROME, .descriptor = descriptor};
    pfw_query query = {.selection = call->selection};
    pfw_query_stats stats = {0};

    return pfw_output_query(&output, call->viewer->run, &query, &stats, error);
}
