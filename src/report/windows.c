#include "report/windows.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/sort.h"

enum {
    WINDOW_CHUNKS = 192, /* about a million events, at the usual size */
    /* A chunk that a window's edge cuts is decoded twice. With this many chunks of each trace in a
     * window, that costs a quarter more at most. */
    FEWEST_CHUNKS = 4,
    /* In a run of many short traces, memory comes before that. */
    MOST_EVENTS = 1 << 22
};

static pfw_status emit(void *context, unsigned worker, const pfw_table *batch, pfw_error *error)
{
    const pfw_windows *windows = context;

    (void)worker;
    return windows->take(windows->context, batch) ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_stream_events(pfw_reporter *reporter, pfw_query query,
                             bool (*take)(void *context, const pfw_table *batch), void *context,
                             pfw_error *error)
{
    pfw_windows windows = {.take = take, .context = context};
    const pfw_sink sink = {.emit = emit, .context = &windows};
    pfw_query_stats stats = {0};

    PFW_TRY(pfw_query_run(reporter->run, &query, &sink, &stats, error));
    pfw_reporter_take_stats(reporter, &stats);
    return PFW_OK;
}

static const char *edge(pfw_reporter *reporter, int64_t offset_ns)
{
    bool is_open = offset_ns == INT64_MIN || offset_ns == INT64_MAX;

    return is_open ? "" : pfw_reporter_format(reporter, "%" PRId64 "ns", offset_ns);
}

/* Kept to what a selection can spell. */
static int64_t offset_of(const pfw_reporter *reporter, int64_t time_ns)
{
    int64_t offset_ns = time_ns - pfw_run_describe(reporter->run)->origin_ns;

    return PFW_MIN(PFW_MAX(offset_ns, 0), INT64_MAX / 2);
}

/* A time in each chunk, which holds about as many events as any other. */
typedef struct {
    pfw_pair *times;
    size_t capacity;
    atomic_size_t count;
} landmarks;

static pfw_status mark_chunk(void *context, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    landmarks *marks = context;
    if (!rows->count)
        return PFW_OK;

    const pfw_entry *largest = rows->parts[0].entry;
    size_t at = atomic_fetch_add(&marks->count, 1);

    (void)task;
    (void)error;
    for (size_t part = 1; part < rows->part_count; part++)
        if (rows->parts[part].entry->rows > largest->rows)
            largest = rows->parts[part].entry;

    /* Anywhere in the chunk's time, since many chunks may cover the same. */
    pfw_wide length_ns = (pfw_wide)largest->ts.most - largest->ts.least;

    if (at < marks->capacity)
        marks->times[at].key =
            largest->ts.least + (int64_t)(length_ns * (pfw_scatter(at) >> 32) >> 32);
    return PFW_OK;
}

static void forget_marks(void *context)
{
    atomic_store(&((landmarks *)context)->count, 0);
}

/* Jobs pause, so windows of equal length would not be equally full. This reads no event. */
static pfw_status find_landmarks(pfw_reporter *reporter, landmarks *marks, size_t *count,
                                 pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);
    const pfw_consumer consumer = {.is_ordered = true, .take_batch = mark_chunk, .context = marks};
    size_t window_chunks = PFW_MAX(FEWEST_CHUNKS * facts->files, WINDOW_CHUNKS);
    size_t fewest = (facts->events - facts->aggregated_calls) / MOST_EVENTS + 1;

    *count = PFW_MAX(facts->chunks / window_chunks, fewest);
    if (*count == 1)
        return PFW_OK;
    marks->capacity = facts->chunks;
    marks->times = pfw_arena_array(&reporter->scratch, marks->capacity, sizeof(pfw_pair));
    if (!marks->times)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_reporter_scan(reporter, NULL, &consumer, forget_marks, error));

    marks->capacity = PFW_MIN(marks->capacity, atomic_load(&marks->count));
    *count = PFW_MAX(PFW_MIN(*count, marks->capacity), 1);
    return pfw_sort_pairs(marks->times, marks->capacity) ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_windows_walk(pfw_reporter *reporter, pfw_windows *windows, pfw_error *error)
{
    landmarks marks = {0};
    size_t count;

    PFW_TRY(find_landmarks(reporter, &marks, &count, error));
    windows->end_ns = INT64_MIN;
    for (size_t number = 1; number <= count; number++) {
        pfw_query query = windows->query;

        windows->begin_ns = windows->end_ns;
        windows->end_ns = INT64_MAX;
        if (number < count)
            windows->end_ns = offset_of(reporter, marks.times[marks.capacity / count * number].key);
        if (windows->begin_ns == windows->end_ns)
            continue;
        if (count > 1)
            PFW_TRY(pfw_reporter_narrow(
                reporter, &query.selection, windows->includes_running ? "during" : "ts",
                pfw_reporter_format(reporter, "%s..%s", edge(reporter, windows->begin_ns),
                                    edge(reporter, windows->end_ns)),
                error));
        PFW_TRY(pfw_stream_events(reporter, query, windows->take, windows->context, error));
        PFW_TRY(windows->end_window(windows->context, error));
    }
    return PFW_OK;
}
