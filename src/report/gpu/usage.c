#include "report/gpu/usage.h"

#include "report/clip.h"
#include "report/gpu/work.h"

/* A GPU takes less than this from one queued kernel to the next. */
#define KERNEL_WAIT_NS 30000

/* That one process drives. Any more are not told apart. */
#define MOST_DEVICES 16

const char *const PFW_GAP_REASON_NAMES[PFW_GAP_REASONS] = {"host_wait", "kernel_wait", "other"};

/* The union of intervals that come in the order of their starts. */
typedef struct {
    int64_t until_ns;
    int64_t length_ns;
} running_union;

typedef struct {
    pfw_cell id;
    running_union busy;
} device_time;

typedef struct {
    pfw_time_axis counted; /* its windows are the selection's, as far as recorded */
    pfw_gpu_usage usage;
    bool wants_details;
    bool has_windows;
    bool has_work_inside;
    device_time devices[MOST_DEVICES];
    pfw_dictionary streams;
    uint32_t last_stream;
    int64_t longest_ns[PFW_GAP_REASONS];
    running_union all;
    running_union types[PFW_WORK_TYPES];
    running_union kernels; /* compute and communication */
    char padding[PFW_CACHE_LINE];
} meter;

typedef struct {
    size_t first; /* the place of the first one's GPU */
    meter *items;
} meters;

static inline int64_t counted_ns(const meter *self, int64_t begin_ns, int64_t end_ns)
{
    const pfw_intervals *windows = &self->counted.windows;
    int64_t length_ns;

    if (begin_ns >= end_ns)
        return 0;
    if (windows->count && begin_ns >= windows->items->begin_ns &&
        end_ns <= windows->items->end_ns && !__builtin_sub_overflow(end_ns, begin_ns, &length_ns))
        return length_ns;
    return pfw_time_clamp(pfw_time_inside(windows, begin_ns, end_ns));
}

/* The part of a time in the first window that it meets. False if it meets none. */
static bool cut_to_window(const meter *self, pfw_interval *time)
{
    const pfw_intervals *windows = &self->counted.windows;
    size_t at = pfw_time_axis_window_after(&self->counted, time->begin_ns);

    if (at == windows->count || (windows->items[at].begin_ns > time->begin_ns &&
                                 windows->items[at].begin_ns >= time->end_ns))
        return false;
    time->begin_ns = PFW_MAX(time->begin_ns, windows->items[at].begin_ns);
    time->end_ns = PFW_MIN(time->end_ns, windows->items[at].end_ns);
    return true;
}

static inline void unite(const meter *self, running_union *times, pfw_interval time)
{
    times->length_ns += counted_ns(self, PFW_MAX(time.begin_ns, times->until_ns), time.end_ns);
    times->until_ns = PFW_MAX(times->until_ns, time.end_ns);
}

/* Of the gap between the last end and some work. */
static inline pfw_gap_reason reason_of(int64_t until_ns, const pfw_gpu_work *work)
{
    if (work->launch.begin_ns > until_ns)
        return PFW_HOST_WAIT;
    return (pfw_wide)work->time.begin_ns - until_ns < KERNEL_WAIT_NS ? PFW_KERNEL_WAIT
                                                                     : PFW_OTHER_WAIT;
}

/* Adds that gap to its reason, and gives its length. */
static inline int64_t add_gap(const meter *self, int64_t until_ns, const pfw_gpu_work *work,
                              int64_t *gaps_ns)
{
    int64_t gap_ns = until_ns == INT64_MIN ? 0 : counted_ns(self, until_ns, work->time.begin_ns);

    gaps_ns[reason_of(until_ns, work)] += gap_ns;
    return gap_ns;
}

/* NULL if memory is short. */
static pfw_gpu_stream *stream_of(meter *self, const pfw_gpu_work *work)
{
    pfw_gpu_usage *usage = &self->usage;
    pfw_gpu_stream *last = usage->streams.count ? &usage->streams.items[self->last_stream] : NULL;

    if (last && last->stream == work->stream && last->device == work->device)
        return last;
    self->last_stream =
        pfw_number_cells(&self->streams, (const pfw_cell[]){work->device, work->stream}, 2);
    if (self->last_stream == PFW_NO_ID ||
        (self->last_stream == usage->streams.count &&
         !PFW_PUSH(usage->streams,
                   (pfw_gpu_stream){work->device, work->stream, .until_ns = INT64_MIN})))
        return NULL;
    return &usage->streams.items[self->last_stream];
}

/* A stream runs its work in the order of the launches. So what starts after this launch, up to this
 * work, is queued at that moment. */
static bool enqueue(pfw_gpu_usage *usage, pfw_gpu_stream *stream, const pfw_gpu_work *work)
{
    if (!PFW_PUSH(stream->queue, work->time.begin_ns))
        return false;
    while (stream->first_queued < stream->queue.count &&
           stream->queue.items[stream->first_queued] <= work->launch.begin_ns)
        stream->first_queued++;

    size_t depth = stream->queue.count - stream->first_queued;

    usage->deepest_queue = PFW_MAX(usage->deepest_queue, (int64_t)depth);
    if (stream->first_queued > depth) {
        memcpy(stream->queue.items, stream->queue.items + stream->first_queued,
               depth * sizeof *stream->queue.items);
        stream->queue.count = depth;
        stream->first_queued = 0;
    }
    return true;
}

static pfw_status add_details(meter *self, const pfw_gpu_work *work, bool is_inside,
                              pfw_error *error)
{
    pfw_gpu_stream *stream = stream_of(self, work);
    pfw_wide delay_ns = (pfw_wide)work->time.begin_ns - work->launch.end_ns;

    if (!stream)
        return pfw_fail_memory(error);
    stream->is_seen |= add_gap(self, stream->until_ns, work, stream->gaps_ns) > 0 || is_inside;
    stream->until_ns = PFW_MAX(stream->until_ns, work->time.end_ns);
    if (work->launch.begin_ns == PFW_MISSING || !is_inside)
        return PFW_OK;
    return enqueue(&self->usage, stream, work)
               ? pfw_delays_add(&self->usage.delays, pfw_time_clamp(PFW_MAX(delay_ns, 0)), error)
               : pfw_fail_memory(error);
}

static inline void add_to_device(meter *self, const pfw_gpu_work *work)
{
    size_t at = 0;

    while (at < self->usage.devices && self->devices[at].id != work->device)
        at++;
    if (at == MOST_DEVICES || work->device == PFW_MISSING)
        return;
    if (at == self->usage.devices)
        self->devices[self->usage.devices++] = (device_time){work->device, {.until_ns = INT64_MIN}};
    unite(self, &self->devices[at].busy, work->time);
}

/* Once the work is launched, the CPU is no longer why it has not started. */
static void offer_gap(meter *self, pfw_gap_reason reason, const pfw_gpu_work *work)
{
    pfw_interval gap = {.begin_ns = self->all.until_ns, .end_ns = work->time.begin_ns};

    if (reason == PFW_HOST_WAIT)
        gap.end_ns = PFW_MIN(gap.end_ns, work->launch.begin_ns);

    int64_t length_ns = counted_ns(self, gap.begin_ns, gap.end_ns);

    if (length_ns > self->longest_ns[reason] && cut_to_window(self, &gap)) {
        self->longest_ns[reason] = length_ns;
        self->usage.longest_gaps[reason] = gap;
    }
}

static void add_work(meter *self, const pfw_gpu_work *work)
{
    pfw_gpu_usage *usage = &self->usage;
    int64_t gap_ns = add_gap(self, self->all.until_ns, work, usage->gaps_ns);
    pfw_gap_reason reason = reason_of(self->all.until_ns, work);

    if (self->all.until_ns == INT64_MIN)
        usage->time.begin_ns = work->time.begin_ns;
    if (gap_ns > self->longest_ns[reason])
        offer_gap(self, reason, work);
    add_to_device(self, work);
    usage->unlaunched_ns += work->launch.begin_ns == PFW_MISSING ? gap_ns : 0;
    usage->has_launches |= work->launch.begin_ns != PFW_MISSING;
    unite(self, &self->all, work->time);
    unite(self, &self->types[work->type], work->time);
    if (work->type != PFW_WORK_MEMORY)
        unite(self, &self->kernels, work->time);
}

static void free_values(pfw_gpu_usage *usage)
{
    for (size_t at = 0; at < usage->streams.count; at++) {
        free(usage->streams.items[at].queue.items);
        usage->streams.items[at].queue.items = NULL;
    }
    pfw_spool_free(&usage->delays.values);
    usage->delays.values = (pfw_spool){0};
}

static void free_usage(pfw_gpu_usage *usage)
{
    free_values(usage);
    free(usage->streams.items);
}

static pfw_status finish(meter *self, pfw_error *error)
{
    pfw_gpu_usage *usage = &self->usage;

    usage->time.end_ns = PFW_MAX(self->all.until_ns, usage->time.begin_ns);
    usage->span_ns = counted_ns(self, usage->time.begin_ns, usage->time.end_ns);
    usage->idle_ns = usage->span_ns - self->all.length_ns;
    usage->compute_ns = self->types[PFW_WORK_COMPUTE].length_ns;
    usage->communication_ns = self->types[PFW_WORK_COMMUNICATION].length_ns;
    usage->exposed_ns = self->kernels.length_ns - usage->compute_ns;
    for (size_t at = 0; at < usage->devices; at++) {
        if (!at || self->devices[at].busy.length_ns < usage->least_busy_ns) {
            usage->idlest_device = self->devices[at].id;
            usage->least_busy_ns = self->devices[at].busy.length_ns;
        }
    }

    if (usage->delays.count) {
        PFW_TRY(pfw_delays_percentile(&usage->delays, 50, &usage->median_delay_ns, error));
        PFW_TRY(pfw_delays_percentile(&usage->delays, 99, &usage->p99_delay_ns, error));
    }
    free_values(usage);
    return PFW_OK;
}

static pfw_status take(void *context, size_t place, const pfw_pair *work, size_t count,
                       bool is_last, pfw_error *error)
{
    const meters *all = context;
    meter *self = &all->items[place - all->first];

    for (size_t at = 0; at < count; at++) {
        const pfw_gpu_work *piece = work[at].item;
        pfw_interval time = piece->time;
        bool is_inside = !self->has_windows || cut_to_window(self, &time);

        self->has_work_inside |= is_inside;
        add_work(self, piece);
        if (self->wants_details)
            PFW_TRY(add_details(self, piece, is_inside, error));
    }
    return is_last ? finish(self, error) : PFW_OK;
}

/* False if memory is short. */
static bool start_meter(meter *self, pfw_reporter *reporter, const pfw_gpu *gpu,
                        pfw_gpu_question question)
{
    const running_union none = {.until_ns = INT64_MIN};
    pfw_intervals *windows = &self->counted.windows;
    pfw_intervals outside = {0};

    *self = (meter){.usage.gpu = gpu,
                    .wants_details = question.wants_details,
                    .has_windows = pfw_selects_windows(reporter),
                    .all = none,
                    .types = {none, none, none},
                    .kernels = none};

    bool has_room = pfw_time_axis_start(&self->counted, pfw_run_describe(reporter->run),
                                        reporter->options->selection) &&
                    pfw_intervals_subtract(&gpu->recorded, windows, &outside);

    if (self->has_windows)
        has_room = has_room && pfw_intervals_add(&outside, INT64_MIN, question.starts_ns.least) &&
                   pfw_intervals_add(&outside, question.starts_ns.most, INT64_MAX) &&
                   pfw_intervals_unite(&outside, 1);
    has_room = has_room && pfw_intervals_subtract(&gpu->recorded, &outside, windows);
    free(outside.items);
    return has_room;
}

static pfw_gpu_work_request request_for(pfw_gpu_question question, meters *all)
{
    pfw_gpu_work_request request = {question.gpus, 0, 0, question.starts_ns, take, all};

    for (size_t at = 0; at < question.gpus->list.count; at++) {
        if (question.run_dir == PFW_MISSING ||
            question.gpus->list.items[at].run_dir == question.run_dir) {
            request.first = request.end ? request.first : at;
            request.end = at + 1;
        }
    }
    return request;
}

pfw_status pfw_gpus_measure(pfw_reporter *reporter, pfw_gpu_question question,
                            pfw_gpu_usages *usages, pfw_error *error)
{
    meters all;
    pfw_gpu_work_request request = request_for(question, &all);
    size_t count = request.end - request.first;

    if (pfw_selects_windows(reporter))
        request.starts_ns = (pfw_bounds){INT64_MIN, INT64_MAX};
    all = (meters){request.first, calloc(count + 1, sizeof(meter))};

    bool has_room = all.items && PFW_RESERVE(*usages, count);

    for (size_t at = 0; has_room && at < count; at++)
        has_room = start_meter(&all.items[at], reporter, &question.gpus->list.items[all.first + at],
                               question);

    pfw_status status =
        has_room ? pfw_gpu_work_read(reporter, &request, error) : pfw_fail_memory(error);

    for (size_t at = 0; all.items && at < count; at++) {
        if (has_room && (all.items[at].has_work_inside || all.items[at].usage.span_ns))
            usages->items[usages->count++] = all.items[at].usage;
        else
            free_usage(&all.items[at].usage);
        free(all.items[at].counted.windows.items);
        pfw_dictionary_free(&all.items[at].streams);
    }
    free(all.items);
    return status;
}

void pfw_gpu_usages_free(pfw_gpu_usages *usages)
{
    for (size_t at = 0; at < usages->count; at++)
        free_usage(&usages->items[at]);
    free(usages->items);
}
