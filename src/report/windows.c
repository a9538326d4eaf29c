#include "report/windows.h"

#include <inttypes.h>

enum {
    WINDOW_CHUNKS = 192, /* about a million events, at the usual size */
    /* A chunk that a window's edge cuts is decoded twice. With this many chunks of each trace in a
     * window, that costs a quarter more at most. */
    FEWEST_CHUNKS = 4
};

static pfw_status emit(void *context, unsigned worker, const pfw_table *batch, pfw_error *error)
{
    const pfw_windows *windows = context;

    (void)worker;
    return windows->take(windows->context, batch) ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_stream_events(pfw_draft *draft, pfw_query query,
                             bool (*take)(void *context, const pfw_table *batch), void *context,
                             pfw_error *error)
{
    pfw_windows windows = {.take = take, .context = context};
    const pfw_sink sink = {.emit = emit, .context = &windows};
    pfw_query_stats stats = {0};

    PFW_TRY(pfw_query_run(draft->run, &query, &sink, &stats, error));
    pfw_draft_take_stats(draft, &stats);
    return PFW_OK;
}

static const char *edge(pfw_draft *draft, int64_t offset_ns)
{
    bool is_open = offset_ns == INT64_MIN || offset_ns == INT64_MAX;

    return is_open ? "" : pfw_draft_format(draft, "%" PRId64 "ns", offset_ns);
}

static int64_t window_count(const pfw_run_facts *facts, int64_t span_ns)
{
    uint64_t count = facts->chunks / PFW_MAX(FEWEST_CHUNKS * facts->files, WINDOW_CHUNKS);

    return PFW_MAX(PFW_MIN((int64_t)count, span_ns), 1);
}

pfw_status pfw_windows_walk(pfw_draft *draft, pfw_windows *windows, pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(draft->run);
    pfw_wide whole_ns = (pfw_wide)facts->last_ns - facts->origin_ns;
    int64_t span_ns = facts->events ? (int64_t)PFW_MIN(whole_ns, INT64_MAX / 2) : 0;
    int64_t count = window_count(facts, span_ns);

    windows->end_ns = INT64_MIN;
    for (int64_t number = 1; number <= count; number++) {
        pfw_query query = windows->query;

        windows->begin_ns = windows->end_ns;
        windows->end_ns = number < count ? span_ns / count * number : INT64_MAX;
        if (count > 1)
            PFW_TRY(pfw_draft_narrow(
                draft, &query.selection, windows->includes_running ? "during" : "ts",
                pfw_draft_format(draft, "%s..%s", edge(draft, windows->begin_ns),
                                 edge(draft, windows->end_ns)),
                error));
        PFW_TRY(pfw_stream_events(draft, query, windows->take, windows->context, error));
        PFW_TRY(windows->end_window(windows->context, error));
    }
    return PFW_OK;
}
