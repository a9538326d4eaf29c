/* The query API: chooses the operator, and tries again when the index proves damaged or stale. */
#include "pfw/query.h"

#include <inttypes.h>

#include "base/table.h"
#include "exec/doubts.h"
#include "exec/sharing.h"

enum {
    MOST_TRIES = 3 /* damage and a change can each take one */
};

static pfw_status refuse_change(const pfw_answer *answer, pfw_error *error)
{
    pfw_error cause = *error;

    return pfw_fail(error, PFW_CHANGED,
                    "%.1800s; the answer stops after %" PRIu64 " rows, so run the query again",
                    cause.message, answer->stats.rows);
}

static pfw_status explain_memory(const pfw_request *request, pfw_error *error)
{
    bool keeps_values = false;

    for (size_t at = 0; at < request->aggregates.count; at++)
        keeps_values |=
            request->aggregates.items[at].function == PFW_FUNCTION_PERCENTILE &&
            request->measures.items[request->aggregates.items[at].measure].keeps == PFW_KEEP_VALUES;

    const char *remedy = "use fewer threads (-j)";
    if (keeps_values && !request->query->approximate)
        remedy = "take percentiles of dur and size from sketches (--approx), use fewer groups";
    else if (request->is_grouped)
        remedy = "group by fewer fields or wider buckets, use fewer threads (-j)";
    else if (request->order.count)
        remedy = "keep only the first rows (--limit) or a few columns (--fields)";
    return pfw_fail(error, PFW_NO_MEMORY,
                    "out of memory; %s, or narrow the selection, as with --name or --ts", remedy);
}

static pfw_status try_until_answered(pfw_answer *answer, pfw_error *error)
{
    for (unsigned tries = 1;; tries++) {
        pfw_sharing_start(answer);
        pfw_status status = pfw_answer_try(answer, error);
        pfw_sharing_finish(answer);
        if (status == PFW_OK)
            status = pfw_count_cut_calls(answer->run, answer->request->query->selection,
                                         &answer->stats.cut, error);

        if (status == PFW_NO_MEMORY && !answer->has_sink_stopped)
            return explain_memory(answer->request, error);
        if (status == PFW_CHANGED && answer->stats.rows)
            return refuse_change(answer, error);
        if ((status != PFW_DAMAGED && status != PFW_CHANGED) || tries == MOST_TRIES)
            return status == PFW_END ? PFW_OK : status;
        PFW_TRY(pfw_run_recover(answer->run, status, error));
    }
}

pfw_status pfw_query_check(const pfw_query *query, pfw_error *error)
{
    pfw_request request;
    pfw_status status = pfw_request_parse(&request, query, false, error);

    pfw_request_free(&request);
    return status;
}

pfw_status pfw_query_run(pfw_run *run, const pfw_query *query, const pfw_sink *sink,
                         pfw_query_stats *stats, pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(run);
    pfw_request request;
    pfw_answer answer = pfw_answer_of(run, &request, sink);
    pfw_status status = pfw_request_parse(&request, query, facts->aggregated_calls > 0, error);

    if (status == PFW_OK)
        status = try_until_answered(&answer, error);
    if (stats)
        *stats = answer.stats;
    free(answer.columns);
    pfw_request_free(&request);
    return status;
}

static pfw_status open_table(void *context, const pfw_table *header, pfw_error *error)
{
    pfw_table **table = context;

    *table = pfw_table_open(header->texts, header->columns, header->column_count);
    return *table ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status append_batch(void *context, unsigned worker, const pfw_table *batch,
                               pfw_error *error)
{
    pfw_table **table = context;

    (void)worker;
    if (pfw_table_append(*table, batch))
        return PFW_OK;
    return pfw_fail(error, PFW_NO_MEMORY,
                    "out of memory; keep only the first rows (--limit), or narrow the selection");
}

pfw_status pfw_query_collect(pfw_run *run, const pfw_query *query, pfw_table **table,
                             pfw_query_stats *stats, pfw_error *error)
{
    pfw_sink sink = {.begin = open_table, .emit = append_batch, .context = table};

    *table = NULL;

    pfw_status status = pfw_query_run(run, query, &sink, stats, error);
    if (status != PFW_OK) {
        pfw_table_close(*table);
        *table = NULL;
    }
    return status;
}
