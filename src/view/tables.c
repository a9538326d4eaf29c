/* /api/query, /api/histogram and /api/export: what pfw-query and pfw-report would answer. */
#include <inttypes.h>

#include "base/human.h"
#include "base/json.h"
#include "base/units.h"
#include "pfw/write.h"
#include "report/bins.h"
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

    pfw_buffer_format(out,
                      "{\"groups\":%" PRIu64 ",\"leftOut\":%" PRIu64 ",\"estimated\":%" PRIu64
                      ",\"lines\":[",
                      stats.groups, stats.left_out, stats.estimated + stats.cut);
    for (size_t row = 0; table->lines && row < table->row_count; row++) {
        pfw_buffer_add_text(out, row ? "," : "");
        pfw_json_write_string(out, table->lines[row]);
    }
    PFW_TRY(pfw_call_add_table(call, "],\"rows\":", table, error));
    pfw_buffer_add_byte(out, '}');
    return PFW_OK;
}

/* The counts of negative durations, of zero, and of each power of two of nanoseconds. */
pfw_status pfw_answer_histogram(pfw_call *call, pfw_error *error)
{
    pfw_run *run = call->viewer->run;
    pfw_reporter reporter = {.run = run, .texts = pfw_run_texts(run)};
    pfw_bins bins;

    PFW_TRY(pfw_call_select(call, error));

    pfw_status status =
        pfw_bins_scan(&reporter, call->selection, pfw_field_of(PFW_FIELD_DUR), &bins, error);

    pfw_arena_free(&reporter.scratch);
    PFW_TRY(status);
    for (size_t bin = 0; bin < PFW_BIN_COUNT; bin++)
        pfw_buffer_format(&call->reply, "%c%" PRIu64, bin ? ',' : '[', bins.counts[bin]);
    pfw_buffer_add_byte(&call->reply, ']');
    return PFW_OK;
}

static pfw_status check_export_size(const pfw_call *call, pfw_error *error)
{
    pfw_query query = {.selection = call->selection, .aggregates = "count"};
    pfw_table *table;

    PFW_TRY(pfw_query_collect(call->viewer->run, &query, &table, NULL, error));

    int64_t count = table->row_count ? table->columns[0].cells[0] : 0;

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
    call->file = tmpfile();
    if (!call->file)
        return pfw_fail_errno(error, "a temporary file");

    pfw_output output = {.format = PFW_FORMAT_CHROME, .descriptor = fileno(call->file)};
    pfw_query query = {.selection = call->selection};
    pfw_query_stats stats = {0};

    return pfw_output_query(&output, call->viewer->run, &query, &stats, error);
}
