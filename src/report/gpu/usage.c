#include "report/gpu/usage.h"

#include "exec/aggregate/time_axis.h"
#include "report/gpu/work.h"

/* A GPU takes less than this from one queued kernel to the next. */
#define KERNEL_WAIT_NS 30000

const char *const PFW_GAP_REASON_NAMES[PFW_GAP_REASONS] = {"host_wait", "kernel_wait", "other"};

/* The union of intervals that come in the order of their starts. */
typedef struct {
    int64_t until_ns;
    int64_t length_ns;
} running_union;

typedef struct {
    pfw_time_axis counted; /* its windows are the selection's, as far as recorded */
    pfw_gpu_usage *usage;
    pfw_gpu_details *details;
    pfw_dictionary streams;
    uint32_t last_stream;
    int64_t longest_ns;
    running_union all;
    running_union types[PFW_WORK_TYPES];
    running_union kernels; /* compute and communication */
} meter;

static int64_t counted_ns(const meter *self, int64_t begin_ns, int64_t end_ns)
{
    const pfw_intervals *windows = &self->counted.windows;
    pfw_wide length_ns = 0;

    if (begin_ns >= end_ns)
        return 0;
    for (size_t at = windows->count > 1 ? pfw_time_axis_window_after(&self->counted, begin_ns) : 0;
         at < windows->count && windows->items[at].begin_ns < end_ns; at++)
        length_ns += (pfw_wide)PFW_MIN(end_ns, windows->items[at].end_ns) -
                     PFW_MAX(begin_ns, windows->items[at].begin_ns);
    return pfw_time_clamp(PFW_MAX(length_ns, 0));
}

static void unite(const meter *self, running_union *times, pfw_interval time)
{
    times->length_ns += counted_ns(self, PFW_MAX(time.begin_ns, times->until_ns), time.end_ns);
    times->until_ns = PFW_MAX(times->until_ns, time.end_ns);
}

/* Adds the gap between the last end and some work to its reason, and gives its length. */
static int64_t add_gap(const meter *self, int64_t until_ns, const pfw_gpu_work *work,
                       int64_t *gaps_ns)
{
    if (until_ns == INT64_MIN)
        return 0;

    int64_t gap_ns = counted_ns(self, until_ns, work->time.begin_ns);
    bool is_short = (pfw_wide)work->time.begin_ns - until_ns < KERNEL_WAIT_NS;

    gaps_ns[work->launch.begin_ns > until_ns ? PFW_HOST_WAIT
            : is_short                       ? PFW_KERNEL_WAIT
                                             : PFW_OTHER_WAIT] += gap_ns;
    return gap_ns;
}

/* NULL if memory is short. */
static pfw_gpu_stream *stream_of(meter *self, const pfw_gpu_work *work)
{
    pfw_gpu_details *details = self->details;
    pfw_gpu_stream *last =
        details->streams.count ? &details->streams.items[self->last_stream] : NULL;

    if (last && last->stream == work->stream && last->device == work->device)
        return last;
    self->last_stream =
        pfw_number_cells(&self->streams, (const pfw_cell[]){work->device, work->stream}, 2);
    if (self->last_stream == PFW_NO_ID ||
        (self->last_stream == details->streams.count &&
         !PFW_PUSH(details->streams,
                   (pfw_gpu_stream){work->device, work->stream, .until_ns = INT64_MIN})))
        return NULL;
    return &details->streams.items[self->last_stream];
}

/* A stream runs its work in the order of the launches. So what starts after this launch, up to this
 * work, is queued at that moment. */
static bool enqueue(pfw_gpu_details *details, pfw_gpu_stream *stream, const pfw_gpu_work *work)
{
    if (!PFW_PUSH(stream->queue, work->time.begin_ns))
        return false;
    while (stream->first_queued < stream->queue.count &&
           stream->queue.items[stream->first_queued] <= work->launch.begin_ns)
        stream->first_queued++;

    size_t depth = stream->queue.count - stream->first_queued;

    details->deepest_queue = PFW_MAX(details->deepest_queue, (int64_t)depth);
    if (stream->first_queued > depth) {
        memcpy(stream->queue.items, stream->queue.items + stream->first_queued,
               depth * sizeof *stream->queue.items);
        stream->queue.count = depth;
        stream->first_queued = 0;
    }
    return true;
}

static bool add_details(meter *self, const pfw_gpu_work *work)
{
    pfw_gpu_stream *stream = stream_of(self, work);
    pfw_wide delay_ns = (pfw_wide)work->time.begin_ns - work->launch.end_ns;

    if (!stream)
        return false;
    add_gap(self, stream->until_ns, work, stream->gaps_ns);
    stream->until_ns = PFW_MAX(stream->until_ns, work->time.end_ns);
    return work->launch.begin_ns == PFW_MISSING ||
           (PFW_PUSH(self->details->delays_ns, pfw_time_clamp(PFW_MAX(delay_ns, 0))) &&
            enqueue(self->details, stream, work));
}

static bool take(void *context, const pfw_gpu_work *work)
{
    meter *self = context;
    pfw_gpu_usage *usage = self->usage;
    int64_t gap_ns = add_gap(self, self->all.until_ns, work, usage->gaps_ns);

    if (self->all.until_ns == INT64_MIN)
        usage->time.begin_ns = work->time.begin_ns;
    if (gap_ns > self->longest_ns) {
        self->longest_ns = gap_ns;
        usage->longest_gap =
            (pfw_interval){.begin_ns = self->all.until_ns, .end_ns = work->time.begin_ns};
    }
    usage->has_launches |= work->launch.begin_ns != PFW_MISSING;
    unite(self, &self->all, work->time);
    unite(self, &self->types[work->type], work->time);
    if (work->type != PFW_WORK_MEMORY)
        unite(self, &self->kernels, work->time);
    return !self->details || add_details(self, work);
}

static void finish(const meter *self, pfw_gpu_usage *usage)
{
    usage->time.end_ns = PFW_MAX(self->all.until_ns, usage->time.begin_ns);
    usage->span_ns = counted_ns(self, usage->time.begin_ns, usage->time.end_ns);
    usage->idle_ns = usage->span_ns - self->all.length_ns;
    usage->compute_ns = self->types[PFW_WORK_COMPUTE].length_ns;
    usage->communication_ns = self->types[PFW_WORK_COMMUNICATION].length_ns;
    usage->exposed_ns = self->kernels.length_ns - usage->compute_ns;
}

static bool find_counted(meter *self, pfw_reporter *reporter)
{
    const pfw_intervals *recorded = &self->usage->gpu->recorded;
    pfw_intervals outside = {0};
    bool has_room = pfw_time_axis_start(&self->counted, pfw_run_describe(reporter->run),
                                        reporter->options->selection) &&
                    pfw_intervals_subtract(recorded, &self->counted.windows, &outside) &&
                    pfw_intervals_subtract(recorded, &outside, &self->counted.windows);

    free(outside.items);
    return has_room;
}

pfw_status pfw_gpu_measure(pfw_reporter *reporter, const pfw_gpus *gpus, pfw_bounds starts_ns,
                           pfw_gpu_usage *usage, pfw_gpu_details *details, pfw_error *error)
{
    const running_union none = {.until_ns = INT64_MIN};
    meter self = {.usage = usage,
                  .details = details,
                  .all = none,
                  .types = {none, none, none},
                  .kernels = none};
    const pfw_gpu_work_request request = {gpus, usage->gpu, starts_ns, take, &self};
    pfw_status status = find_counted(&self, reporter) ? pfw_gpu_work_read(reporter, &request, error)
                                                      : pfw_fail_memory(error);

    if (status == PFW_OK)
        finish(&self, usage);
    free(self.counted.windows.items);
    pfw_dictionary_free(&self.streams);
    return status;
}

void pfw_gpu_details_free(pfw_gpu_details *details)
{
    for (size_t at = 0; at < details->streams.count; at++)
        free(details->streams.items[at].queue.items);
    free(details->streams.items);
    free(details->delays_ns.items);
}
