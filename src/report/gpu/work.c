#include "report/gpu/work.h"

#include <pthread.h>

#include "exec/aggregate/time_axis.h"
#include "model/run.h"

enum {
    /* Of one scan, which stops at twice as many. */
    USUAL_EVENTS = 1 << 18,
    FEWEST_EVENTS = 1 << 10,
    EVENT_BYTES = 256,
    MOST_GPUS = 64,
    BUFFERED_EVENTS = 512
};

/* The first columns of both scans. */
enum {
    TS,
    DUR,
    CORRELATION,
    STREAM,
    DEVICE,
    TID
};

/* One thread's. Batches of one kernel's name are too short to take the lock for each. */
typedef struct {
    pfw_gpu_slice *slice;
    size_t count;
    pfw_class_cache classes;
    pfw_gpu_work items[BUFFERED_EVENTS];
} work_buffer;

/* The operator of two scans: of the work of some GPUs, and then of its launches. */
typedef struct {
    pfw_operator base;
    pfw_reporter *reporter;
    const pfw_gpu_work_request *request;
    size_t usual_events;
    size_t first; /* the place of the GPU of the first slice */
    size_t count;
    pfw_gpu_part wanted;
    size_t most_events;
    bool is_last;
    work_buffer *buffers;
    pthread_mutex_t lock; /* of the rest */
    size_t events;
    pfw_gpu_slice slices[MOST_GPUS];
} collector;

/* NULL if the scan does not want the series. */
static const pfw_gpu *gpu_of(const collector *self, const pfw_resolved_series *series)
{
    const pfw_gpu *first = self->request->gpus->list.items + self->first;

    if ((series->flags & (PFW_SERIES_HAS_DUR | PFW_SERIES_AGGREGATED)) != PFW_SERIES_HAS_DUR ||
        pfw_gpu_part_of_cell(self->reporter->texts, series->cells[PFW_FIELD_CAT]) != self->wanted)
        return NULL;

    const pfw_gpu *gpu = pfw_gpu_of_series(self->request->gpus, series);

    return gpu && gpu >= first && gpu < first + self->count ? gpu : NULL;
}

static pfw_gpu_slice *slice_of(collector *self, const pfw_gpu *gpu)
{
    return &self->slices[(size_t)(gpu - self->request->gpus->list.items) - self->first];
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    return gpu_of((collector *)base, part->series) ? PFW_NEEDS_ROWS : PFW_NEEDS_NOTHING;
}

static inline pfw_cell id_at(const pfw_vector *ids, size_t row)
{
    pfw_cell cell = pfw_vector_cell(ids, row);

    return pfw_cell_is_integer(cell) && !ids->scale ? cell : PFW_MISSING;
}

static inline pfw_interval time_at(const pfw_vector *columns, size_t row)
{
    pfw_interval time = {.begin_ns = pfw_vector_cell(&columns[TS], row)};

    if (__builtin_add_overflow(time.begin_ns, PFW_MAX(pfw_vector_cell(&columns[DUR], row), 0),
                               &time.end_ns))
        time.end_ns = INT64_MAX;
    return time;
}

static unsigned trace_of(const pfw_batch *batch)
{
    return (unsigned)pfw_text_number(batch->parts->series->cells[PFW_FIELD_TRACE]);
}

/* A device that has a process of its own has a thread for each stream. */
static pfw_status read_work_columns(pfw_batch *batch, const pfw_gpu *gpu, pfw_vector *columns,
                                    pfw_error *error)
{
    const pfw_cell *series = batch->parts->series->cells;

    for (size_t at = 0; at <= STREAM; at++)
        PFW_TRY(pfw_batch_vector(batch, at, &columns[at], error));
    if (series[PFW_FIELD_PROCESS] == gpu->process)
        return pfw_batch_vector(batch, DEVICE, &columns[DEVICE], error);
    columns[DEVICE] = (pfw_vector){&series[PFW_FIELD_PID], .is_constant = true};
    return id_at(&columns[STREAM], 0) == PFW_MISSING
               ? pfw_batch_vector(batch, TID, &columns[STREAM], error)
               : PFW_OK;
}

/* Moves a thread's buffer to its slice. Ends the scan if that has found too much. */
static pfw_status flush(collector *self, work_buffer *own, pfw_error *error)
{
    pfw_gpu_slice *slice = own->slice;
    size_t count = own->count;

    if (!count)
        return PFW_OK;
    own->count = 0;
    pthread_mutex_lock(&self->lock);
    self->events += count;

    bool is_full = self->events > self->most_events;
    bool has_room = !is_full && PFW_RESERVE(slice->work, slice->work.count + count);

    if (has_room) {
        memcpy(slice->work.items + slice->work.count, own->items, count * sizeof *own->items);
        slice->work.count += count;
    }
    pthread_mutex_unlock(&self->lock);
    return is_full ? PFW_END : has_room ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status take_work(collector *self, work_buffer *own, pfw_batch *batch, const pfw_gpu *gpu,
                            pfw_error *error)
{
    const pfw_cell *series = batch->parts->series->cells;
    pfw_role role = pfw_run_classify_cached(&own->classes, self->reporter->run,
                                            series[PFW_FIELD_CAT], series[PFW_FIELD_NAME])
                        .role;
    pfw_work_type type = PFW_ROLES_OF_GPU & 1U << role ? role - PFW_ROLE_GPU_COMPUTE : 0;
    pfw_gpu_slice *slice = slice_of(self, gpu);
    pfw_vector columns[DEVICE + 1];

    PFW_TRY(read_work_columns(batch, gpu, columns, error));
    for (size_t row = 0; row < batch->count; row++) {
        if (own->slice != slice || own->count == BUFFERED_EVENTS)
            PFW_TRY(flush(self, own, error));
        own->slice = slice;
        own->items[own->count++] = (pfw_gpu_work){time_at(columns, row),
                                                  {.begin_ns = PFW_MISSING, .end_ns = PFW_MISSING},
                                                  id_at(&columns[CORRELATION], row),
                                                  id_at(&columns[DEVICE], row),
                                                  id_at(&columns[STREAM], row),
                                                  type,
                                                  .trace = trace_of(batch)};
    }
    return PFW_OK;
}

/* Where no call launches anything, their times are not read. */
static pfw_status take_launches(collector *self, pfw_batch *batch, pfw_gpu_slice *slice,
                                pfw_error *error)
{
    pfw_vector columns[CORRELATION + 1];
    uint32_t *slots;
    uint32_t any = 0;

    PFW_TRY(pfw_batch_vector(batch, CORRELATION, &columns[CORRELATION], error));
    if (!PFW_BATCH_ROOM(batch, slots, batch->count))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < batch->count; row++)
        any |= slots[row] = *pfw_gpu_slot_of(slice, id_at(&columns[CORRELATION], row));
    if (!any)
        return PFW_OK;
    PFW_TRY(pfw_batch_vector(batch, TS, &columns[TS], error));
    PFW_TRY(pfw_batch_vector(batch, DUR, &columns[DUR], error));

    pthread_mutex_lock(&self->lock);
    for (size_t row = 0; row < batch->count; row++)
        if (slots[row])
            pfw_gpu_offer_launch(slice, slots[row], trace_of(batch), time_at(columns, row));
    pthread_mutex_unlock(&self->lock);
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    collector *self = (collector *)base;
    const pfw_gpu *gpu = batch->count ? gpu_of(self, batch->parts->series) : NULL;

    if (!gpu)
        return PFW_OK;
    return self->wanted == PFW_GPU_WORK
               ? take_work(self, &self->buffers[task->worker], batch, gpu, error)
               : take_launches(self, batch, slice_of(self, gpu), error);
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
    for (size_t at = 0; self->wanted == PFW_GPU_WORK && at < self->count; at++)
        self->events = self->slices[at].work.count = 0;
    for (unsigned at = 0; at < self->reporter->run->options.threads; at++)
        self->buffers[at].count = 0;
    self->base = (pfw_operator){.methods = &methods, .execution = execution};
    *opened = &self->base;
    return PFW_OK;
}

/* Of the events whose field lies within the bounds. */
static pfw_status scan(collector *self, pfw_gpu_part wanted, const char *field, pfw_bounds bounds,
                       pfw_error *error)
{
    static const char *const of_series[] = {"cat", "name", "trace", "rank", "process", "pid"};
    const pfw_gpu *gpus = self->request->gpus->list.items + self->first;
    const char *const columns[] = {
        "ts", "dur", gpus->fields->correlation, gpus->fields->stream, gpus->fields->device, "tid"};
    pfw_plan *plan =
        wanted == PFW_GPU_WORK ? pfw_plan_without_windows(self->reporter) : pfw_plan_open(NULL);
    pfw_builder *tests = pfw_plan_builder(plan);
    pfw_bounds ranks = PFW_NO_BOUNDS;

    self->wanted = wanted;
    for (size_t at = 0; at < self->count; at++)
        pfw_bounds_add(&ranks, (pfw_bounds){gpus[at].rank, gpus[at].rank});
    if (pfw_cell_is_integer(ranks.least))
        pfw_plan_filter(plan, pfw_expr_between(tests, "rank", ranks.least, ranks.most));
    pfw_plan_filter(plan, pfw_expr_between(tests, field, bounds.least, bounds.most));

    for (size_t at = 0; at <= (wanted == PFW_GPU_WORK ? TID : CORRELATION); at++)
        pfw_plan_project(plan, columns[at]);
    for (size_t at = 0; at < PFW_COUNT_OF(of_series); at++)
        pfw_plan_project(plan, of_series[at]);
    pfw_plan_apply(plan, open_collector, self);
    return pfw_reporter_stream(self->reporter, plan, NULL, NULL, error);
}

static pfw_status scan_work(collector *self, pfw_bounds starts_ns, pfw_error *error)
{
    pfw_status status = scan(self, PFW_GPU_WORK, "ts", starts_ns, error);

    for (unsigned at = 0; status == PFW_OK && at < self->reporter->run->options.threads; at++)
        status = flush(self, &self->buffers[at], error);
    return status == PFW_END ? PFW_OK : status;
}

static pfw_status index_slice(void *context, const pfw_task *task, pfw_error *error)
{
    return pfw_gpu_slice_index(&((collector *)context)->slices[task->item])
               ? PFW_OK
               : pfw_fail_memory(error);
}

static pfw_status hand_over(void *context, const pfw_task *task, pfw_error *error)
{
    collector *self = context;
    pfw_gpu_slice *slice = &self->slices[task->item];

    if (!pfw_gpu_slice_sort(slice))
        return pfw_fail_memory(error);
    return self->request->take(self->request->context, self->first + task->item, slice->order.items,
                               slice->order.count, self->is_last, error);
}

static pfw_status join_launches(collector *self, pfw_error *error)
{
    const pfw_gpu *gpu = &self->request->gpus->list.items[self->first];
    unsigned threads = self->reporter->run->options.threads;
    pfw_bounds correlations = PFW_NO_BOUNDS;

    PFW_TRY(pfw_parallel(threads, self->count, index_slice, self, error));
    for (size_t at = 0; at < self->count; at++)
        pfw_bounds_add(&correlations, self->slices[at].correlations);
    if (correlations.least <= correlations.most)
        PFW_TRY(scan(self, PFW_GPU_LAUNCH, gpu->fields->correlation, correlations, error));
    return pfw_parallel(threads, self->count, hand_over, self, error);
}

/* Work comes in bursts, so a slice that holds too much is halved, and one after little is longer.
 */
static pfw_status read_slices(collector *self, pfw_bounds times_ns, uint64_t events,
                              pfw_error *error)
{
    pfw_wide from_ns = PFW_MAX(self->request->starts_ns.least, times_ns.least);
    pfw_wide last_ns = PFW_MIN(self->request->starts_ns.most, times_ns.most);
    pfw_wide length_ns = (last_ns - from_ns) / (events / self->usual_events + 1) + 1;

    while (from_ns <= last_ns) {
        pfw_bounds slice = {(int64_t)from_ns, (int64_t)PFW_MIN(from_ns + length_ns - 1, last_ns)};

        self->most_events = length_ns > 1 ? 2 * self->usual_events : UINT32_MAX - 1;
        self->is_last = slice.most == last_ns;
        PFW_TRY(scan_work(self, slice, error));
        if (self->events > self->most_events && length_ns > 1) {
            length_ns /= 2;
            continue;
        }
        PFW_TRY(join_launches(self, error));
        from_ns += length_ns;
        length_ns *= self->events < self->usual_events / 2 ? 2 : 1;
    }
    return PFW_OK;
}

/* Reads the GPU at self->first, with as many after it as fit. */
static pfw_status read_next(collector *self, pfw_error *error)
{
    const pfw_gpu *gpus = self->request->gpus->list.items + self->first;
    size_t most = PFW_MIN(self->request->end - self->first, (size_t)MOST_GPUS);
    pfw_bounds times_ns = gpus->unclipped_ns;
    uint64_t events = gpus->unclipped_events;

    for (self->count = 1; self->count < most && gpus[self->count].fields == gpus->fields &&
                          events + gpus[self->count].unclipped_events < self->usual_events;
         self->count++) {
        pfw_bounds_add(&times_ns, gpus[self->count].unclipped_ns);
        events += gpus[self->count].unclipped_events;
    }
    return events ? read_slices(self, times_ns, events, error) : PFW_OK;
}

pfw_status pfw_gpu_work_read(pfw_reporter *reporter, const pfw_gpu_work_request *request,
                             pfw_error *error)
{
    uint64_t memory_bytes = reporter->run->options.memory_bytes;
    uint64_t fitting = memory_bytes ? memory_bytes / EVENT_BYTES : USUAL_EVENTS;
    collector self = {.reporter = reporter,
                      .request = request,
                      .usual_events = PFW_MAX(PFW_MIN(fitting, USUAL_EVENTS), FEWEST_EVENTS),
                      .buffers = calloc(reporter->run->options.threads, sizeof(work_buffer)),
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    pfw_status status = self.buffers ? PFW_OK : pfw_fail_memory(error);

    for (self.first = request->first; status == PFW_OK && self.first < request->end;
         self.first += self.count)
        status = read_next(&self, error);
    for (size_t at = 0; at < MOST_GPUS; at++)
        pfw_gpu_slice_free(&self.slices[at]);
    free(self.buffers);
    return status;
}
