#include "report/windows.h"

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

/* The operator that draws a time from each chunk, which holds about as many events as any other.
 * Jobs pause, so windows of equal length would not be equally full. It reads no event. */
typedef struct {
    pfw_operator base;
    pfw_pair *times;
    size_t capacity;
    atomic_size_t count;
} sampler;

static pfw_status sample_chunk(pfw_operator *base, const pfw_task *task, pfw_batch *batch,
                               pfw_error *error)
{
    sampler *self = (sampler *)base;

    (void)task;
    (void)error;
    if (!batch->count)
        return PFW_OK;

    const pfw_entry *largest = batch->parts[0].entry;
    size_t at = atomic_fetch_add(&self->count, 1);

    for (size_t part = 1; part < batch->part_count; part++)
        if (batch->parts[part].entry->rows > largest->rows)
            largest = batch->parts[part].entry;

    /* Anywhere in the chunk's time, since many chunks may cover the same. */
    pfw_wide length_ns = (pfw_wide)largest->ts.most - largest->ts.least;

    if (at < self->capacity)
        self->times[at].key =
            largest->ts.least + (int64_t)(length_ns * (pfw_scatter(at) >> 32) >> 32);
    return PFW_OK;
}

static void close_sampler(pfw_operator *base)
{
    (void)base;
}

static pfw_status open_sampler(void *context, const pfw_execution *execution, pfw_schema input,
                               pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {sample_chunk, .close = close_sampler};
    sampler *self = context;

    (void)input;
    (void)error;
    self->base = (pfw_operator){&methods, execution, .wants_order = true};
    atomic_store(&self->count, 0);
    *opened = &self->base;
    return PFW_OK;
}

/* Leaves the times in order, and their number as the capacity. */
static pfw_status sample_times(pfw_reporter *reporter, sampler *sample, pfw_error *error)
{
    sample->capacity = pfw_run_describe(reporter->run)->chunks;
    sample->times = pfw_arena_array(&reporter->scratch, sample->capacity, sizeof(pfw_pair));
    if (!sample->times)
        return pfw_fail_memory(error);

    pfw_plan *plan = pfw_plan_open(NULL);

    pfw_plan_project(plan, "ts");
    pfw_plan_apply(plan, open_sampler, sample);
    PFW_TRY(pfw_reporter_stream(reporter, plan, NULL, NULL, error));
    sample->capacity = PFW_MIN(sample->capacity, atomic_load(&sample->count));
    return pfw_sort_pairs(sample->times, sample->capacity) ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_windows_cut(pfw_reporter *reporter, pfw_windows *windows, pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);
    size_t window_chunks = PFW_MAX(FEWEST_CHUNKS * facts->files, WINDOW_CHUNKS);
    size_t fewest = (facts->events - facts->aggregated_calls) / MOST_EVENTS + 1;
    size_t wanted = PFW_MAX(facts->chunks / window_chunks, fewest);
    int64_t *edges_ns = pfw_arena_array(&reporter->scratch, wanted + 1, sizeof *edges_ns);
    sampler sample = {0};
    size_t count = 0;

    if (!edges_ns)
        return pfw_fail_memory(error);
    if (wanted > 1)
        PFW_TRY(sample_times(reporter, &sample, error));

    edges_ns[0] = INT64_MIN;
    for (size_t at = 1; at < wanted && sample.capacity > 0; at++) {
        int64_t edge_ns = sample.times[sample.capacity * at / wanted].key;

        if (edge_ns > edges_ns[count])
            edges_ns[++count] = edge_ns;
    }
    edges_ns[++count] = INT64_MAX;
    *windows = (pfw_windows){edges_ns, count};
    return PFW_OK;
}
