#include "report/gpu/work.h"

#include <pthread.h>

#include "exec/aggregate/time_axis.h"
#include "model/run.h"

enum {
    /* Of a slice. Each has its item, its place in the order, and slots for its launch. */
    MOST_EVENTS = 1 << 18,
    FEWEST_EVENTS = 1 << 10,
    EVENT_BYTES = 128
};

/* The columns of both scans. */
enum {
    TS,
    DUR,
    CORRELATION,
    DEVICE,
    STREAM,
    TID
};

/* The operator of a slice's two scans: of its work, and then of the launches. */
typedef struct {
    pfw_operator base;
    pfw_reporter *reporter;
    const pfw_gpu_work_request *request;
    pfw_gpu_part wanted;
    size_t most_events; /* past this, the scan of work stops */
    pthread_mutex_t lock;

    PFW_ARRAY(pfw_gpu_work) work;
    PFW_ARRAY(pfw_pair) order;
    /* A hash table of one piece of work for each correlation, by its place plus 1. That one gets
     * the launch. */
    PFW_ARRAY(uint32_t) slots;
} collector;

/* Correlations count up, so their low bits keep neighbours together. */
static uint32_t *slot_of(const collector *self, pfw_cell correlation)
{
    size_t mask = self->slots.count - 1;
    size_t step = (size_t)pfw_scatter((uint64_t)correlation) | 1;

    for (size_t at = (size_t)correlation;; at += step) {
        uint32_t *slot = &self->slots.items[at & mask];

        if (!*slot || self->work.items[*slot - 1].correlation == correlation)
            return slot;
    }
}

static bool is_wanted(const collector *self, const pfw_resolved_series *series)
{
    return (series->flags & (PFW_SERIES_HAS_DUR | PFW_SERIES_AGGREGATED)) == PFW_SERIES_HAS_DUR &&
           pfw_gpu_part_of_cell(self->reporter->texts, series->cells[PFW_FIELD_CAT]) ==
               self->wanted &&
           pfw_gpu_of_series(self->request->gpus, series) == self->request->gpu;
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    return is_wanted((collector *)base, part->series) ? PFW_NEEDS_ROWS : PFW_NEEDS_NOTHING;
}

static pfw_cell id_at(const pfw_vector *ids, size_t row)
{
    pfw_cell cell = pfw_vector_cell(ids, row);

    return pfw_cell_is_integer(cell) && !ids->scale ? cell : PFW_MISSING;
}

static pfw_interval time_at(const pfw_vector *columns, size_t row)
{
    int64_t begin_ns = pfw_vector_cell(&columns[TS], row);
    int64_t length_ns = PFW_MAX(pfw_vector_cell(&columns[DUR], row), 0);

    return (pfw_interval){.begin_ns = begin_ns,
                          .end_ns = pfw_time_clamp((pfw_wide)begin_ns + length_ns)};
}

/* A device that has a process of its own has a thread for each stream. */
static void write_work(const collector *self, const pfw_batch *batch, const pfw_vector *columns,
                       pfw_gpu_work *work)
{
    const pfw_cell *series = batch->parts->series->cells;
    pfw_role role =
        pfw_run_classify(self->reporter->run, series[PFW_FIELD_CAT], series[PFW_FIELD_NAME]).role;
    bool is_apart = series[PFW_FIELD_PROCESS] != self->request->gpu->process;
    pfw_gpu_work usual = {.launch = {.begin_ns = PFW_MISSING, .end_ns = PFW_MISSING}};

    if (PFW_ROLES_OF_GPU & 1U << role)
        usual.type = (pfw_work_type)(role - PFW_ROLE_GPU_COMPUTE);
    for (size_t row = 0; row < batch->count; row++) {
        work[row] = usual;
        work[row].time = time_at(columns, row);
        work[row].correlation = id_at(&columns[CORRELATION], row);
        work[row].device = is_apart ? series[PFW_FIELD_PID] : id_at(&columns[DEVICE], row);
        work[row].stream = id_at(&columns[STREAM], row);
        if (is_apart && work[row].stream == PFW_MISSING)
            work[row].stream = id_at(&columns[TID], row);
    }
}

static pfw_status take_work(collector *self, pfw_batch *batch, pfw_error *error)
{
    pfw_vector columns[TID + 1];
    pfw_gpu_work *work;
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        PFW_TRY(pfw_batch_vector(batch, at, &columns[at], error));
    if (!PFW_BATCH_ROOM(batch, work, batch->count))
        return pfw_fail_memory(error);
    write_work(self, batch, columns, work);

    pthread_mutex_lock(&self->lock);
    if (self->work.count > self->most_events) {
        status = PFW_END;
    } else if (PFW_RESERVE(self->work, self->work.count + batch->count)) {
        memcpy(self->work.items + self->work.count, work, batch->count * sizeof *work);
        self->work.count += batch->count;
    } else {
        status = pfw_fail_memory(error);
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* Of calls with one correlation the innermost counts, as it does for the field parent. */
static void offer_launch(pfw_gpu_work *work, pfw_interval launch)
{
    if (launch.begin_ns > work->launch.begin_ns ||
        (launch.begin_ns == work->launch.begin_ns && launch.end_ns < work->launch.end_ns))
        work->launch = launch;
}

/* Most calls of the runtime launch nothing, and then their times are not read. */
static pfw_status take_launches(collector *self, pfw_batch *batch, pfw_error *error)
{
    pfw_vector columns[CORRELATION + 1];
    uint32_t *places;
    uint32_t any = 0;

    PFW_TRY(pfw_batch_vector(batch, CORRELATION, &columns[CORRELATION], error));
    if (!PFW_BATCH_ROOM(batch, places, batch->count))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < batch->count; row++)
        any |= places[row] = *slot_of(self, id_at(&columns[CORRELATION], row));
    if (!any)
        return PFW_OK;
    PFW_TRY(pfw_batch_vector(batch, TS, &columns[TS], error));
    PFW_TRY(pfw_batch_vector(batch, DUR, &columns[DUR], error));

    pthread_mutex_lock(&self->lock);
    for (size_t row = 0; row < batch->count; row++)
        if (places[row])
            offer_launch(&self->work.items[places[row] - 1], time_at(columns, row));
    pthread_mutex_unlock(&self->lock);
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    collector *self = (collector *)base;

    (void)task;
    if (!batch->count || !is_wanted(self, batch->parts->series))
        return PFW_OK;
    return self->wanted == PFW_GPU_WORK ? take_work(self, batch, error)
                                        : take_launches(self, batch, error);
}

static void keep_collector(pfw_operator *base)
{
    (void)base;
}

static pfw_status open_collector(void *context, const pfw_execution *execution, pfw_schema input,
                                 pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, .close = keep_collector, .need = need};
    collector *self = context;

    (void)input;
    (void)error;
    if (self->wanted == PFW_GPU_WORK)
        self->work.count = 0;
    self->base = (pfw_operator){.methods = &methods, .execution = execution};
    *opened = &self->base;
    return PFW_OK;
}

/* Of the events whose field lies within the bounds. */
static pfw_status scan(collector *self, pfw_gpu_part wanted, const char *field, pfw_bounds bounds,
                       pfw_error *error)
{
    const pfw_gpu *gpu = self->request->gpu;
    const char *const columns[] = {"ts",
                                   "dur",
                                   gpu->fields->correlation,
                                   gpu->fields->device,
                                   gpu->fields->stream,
                                   "tid",
                                   "cat",
                                   "name",
                                   "trace",
                                   "rank",
                                   "process",
                                   "pid"};
    pfw_plan *plan =
        pfw_plan_open(wanted == PFW_GPU_WORK ? self->reporter->options->selection : NULL);
    pfw_builder *tests = pfw_plan_builder(plan);

    self->wanted = wanted;
    pfw_plan_filter(plan, pfw_expr_between(tests, field, bounds.least, bounds.most));
    if (gpu->rank != PFW_MISSING)
        pfw_plan_filter(plan, pfw_expr_between(tests, "rank", gpu->rank, gpu->rank));
    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        pfw_plan_project(plan, columns[at]);
    pfw_plan_apply(plan, open_collector, self);
    return pfw_reporter_stream(self->reporter, plan, NULL, NULL, error);
}

static pfw_status find_launches(collector *self, pfw_error *error)
{
    pfw_bounds correlations = PFW_NO_BOUNDS;
    size_t slot_count = 2;

    while (slot_count < 4 * self->work.count)
        slot_count *= 2;
    self->slots.count = 0;
    if (!PFW_EXTEND(self->slots, slot_count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < self->work.count; at++) {
        pfw_cell correlation = self->work.items[at].correlation;

        if (correlation != PFW_MISSING) {
            *slot_of(self, correlation) = (uint32_t)at + 1;
            pfw_bounds_add(&correlations, (pfw_bounds){correlation, correlation});
        }
    }
    return correlations.least > correlations.most
               ? PFW_OK
               : scan(self, PFW_GPU_LAUNCH, self->request->gpu->fields->correlation, correlations,
                      error);
}

/* Threads collect in any order, which must not decide between pieces that start together. */
static int compare_ties(const void *first, const void *second)
{
    const pfw_gpu_work *one = ((const pfw_pair *)first)->item;
    const pfw_gpu_work *other = ((const pfw_pair *)second)->item;

    if (one->correlation != other->correlation)
        return one->correlation < other->correlation ? -1 : 1;
    return (one->time.end_ns > other->time.end_ns) - (one->time.end_ns < other->time.end_ns);
}

static bool hand_over(collector *self)
{
    size_t count = self->work.count;

    if (!PFW_RESERVE(self->order, count))
        return false;
    for (size_t at = 0; at < count; at++) {
        pfw_gpu_work *work = &self->work.items[at];
        uint32_t place = *slot_of(self, work->correlation);

        if (place)
            work->launch = self->work.items[place - 1].launch;
        self->order.items[at] = (pfw_pair){.key = work->time.begin_ns, .item = work};
    }
    if (!pfw_sort_pairs(self->order.items, count))
        return false;

    for (size_t at = 0, end = 0; at < count; at++) {
        if (at == end && (end = pfw_pairs_run_end(self->order.items, count, at)) > at + 1)
            qsort(self->order.items + at, end - at, sizeof(pfw_pair), compare_ties);
        if (!self->request->take(self->request->context, self->order.items[at].item))
            return false;
    }
    return true;
}

/* Work comes in bursts, so a slice that holds too much is halved, and one after little is longer.
 */
static pfw_status read_slices(collector *self, size_t usual_events, pfw_error *error)
{
    const pfw_gpu *gpu = self->request->gpu;
    pfw_wide from_ns = PFW_MAX(self->request->starts_ns.least, gpu->times_ns.least);
    pfw_wide last_ns = PFW_MIN(self->request->starts_ns.most, gpu->times_ns.most);
    pfw_wide length_ns = (last_ns - from_ns) / (gpu->events / usual_events + 1) + 1;

    while (from_ns <= last_ns) {
        pfw_bounds slice = {(int64_t)from_ns, (int64_t)PFW_MIN(from_ns + length_ns - 1, last_ns)};

        self->most_events = length_ns > 1 ? 2 * usual_events : UINT32_MAX / 2;
        PFW_TRY(scan(self, PFW_GPU_WORK, "ts", slice, error));
        if (self->work.count > self->most_events && length_ns > 1) {
            length_ns /= 2;
            continue;
        }
        PFW_TRY(find_launches(self, error));
        if (!hand_over(self))
            return pfw_fail_memory(error);
        from_ns += length_ns;
        length_ns *= self->work.count < usual_events / 2 ? 2 : 1;
    }
    return PFW_OK;
}

pfw_status pfw_gpu_work_read(pfw_reporter *reporter, const pfw_gpu_work_request *request,
                             pfw_error *error)
{
    collector self = {.reporter = reporter, .request = request, .lock = PTHREAD_MUTEX_INITIALIZER};
    uint64_t fitting = reporter->run->options.memory_bytes / EVENT_BYTES / 2;
    size_t events = reporter->run->options.memory_bytes ? (size_t)fitting : MOST_EVENTS;
    pfw_status status =
        read_slices(&self, PFW_MAX(PFW_MIN(events, MOST_EVENTS), FEWEST_EVENTS), error);

    free(self.work.items);
    free(self.order.items);
    free(self.slots.items);
    return status;
}
