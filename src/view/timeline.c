/* /api/timeline: scans the window of some tracks into a picture. */
#include "base/units.h"
#include "context/launches.h"
#include "exec/threads.h"
#include "scan/derived.h"
#include "view/raster.h"

enum {
    MOST_SINGLE_EVENTS = 12000, /* up to these, even the shortest event is a span */
    MOST_SPANS = 100000,
    SPAN_GROWTH = 4 /* of the shortest span, from one try to the next */
};

/* The columns after those of the thread. */
enum {
    TS = PFW_THREAD_COLUMNS,
    DUR,
    DEPTH
};

static const char *const COLUMNS[] = {"ts", "dur", "depth", "name", "cat", "unit"};

/* The operator, and the picture that it draws. */
typedef struct {
    pfw_operator base;
    pfw_picture picture;
    pfw_raster_target target;
    pfw_dictionary strips; /* by pfw_thread_key */
    pfw_dictionary processes;
    pfw_rasterizer *workers;
    bool has_launches;
} timeline;

/* Of a part with several threads, the first. */
static pfw_thread thread_of(const pfw_part *part)
{
    bool has_tid = part->series->flags & PFW_SERIES_HAS_TID;

    return pfw_thread_of_series(part->series, has_tid ? part->entry->tid.least : PFW_MISSING);
}

/* The depth of GPU work is that of its launch, on another track. On its own it goes below all. */
static bool is_launched(const timeline *self, const pfw_resolved_series *series)
{
    return self->has_launches && pfw_gpu_part_of_cell(self->base.execution->run->texts,
                                                      series->cells[PFW_FIELD_CAT]) == PFW_GPU_WORK;
}

static unsigned level_of(int64_t depth, bool is_of_launch)
{
    return is_of_launch ? PFW_SPAN_LEVELS / 2
                        : (unsigned)PFW_MIN(PFW_MAX(depth, 0), (int64_t)PFW_SPAN_LEVELS - 1);
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    const timeline *self = (timeline *)base;
    const pfw_grid *grid = &self->picture.grid;
    const pfw_entry *entry = part->entry;
    bool is_aggregated = part->series->flags & PFW_SERIES_AGGREGATED;
    bool has_one_thread = entry->tid.least == entry->tid.most;
    int64_t end_ns = PFW_MAX(entry->last_end, entry->ts.most);
    pfw_thread thread = thread_of(part);
    uint32_t found = has_one_thread
                         ? pfw_dictionary_find(&self->strips, pfw_thread_key(&thread))
                         : pfw_dictionary_find(&self->processes, pfw_process_key(&thread));

    if (found == PFW_NO_ID || (!is_aggregated && end_ns < grid->begin_ns))
        return PFW_NEEDS_NOTHING;

    return has_one_thread && !is_aggregated && pfw_grid_takes_summary(grid, entry)
               ? PFW_NEEDS_SUMMARY
               : PFW_NEEDS_ROWS;
}

static pfw_status take_summary(pfw_operator *base, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    timeline *self = (timeline *)base;
    pfw_rasterizer *rasterizer = &self->workers[worker];
    const pfw_grid *grid = &self->picture.grid;
    const pfw_entry *entry = part->entry;
    pfw_thread thread = thread_of(part);
    double busy_ns = PFW_MAX((double)entry->dur_sum, 0) + (double)entry->calls;
    const pfw_column_summary *depth = pfw_part_derived(part, &part->fields[DEPTH]);
    pfw_bounds depths = depth ? depth->numbers : (pfw_bounds){0};
    pfw_summary_slice summary = {
        .level = level_of(depths.least, is_launched(self, part->series)),
        .strip = pfw_dictionary_find(&self->strips, pfw_thread_key(&thread)),
        .name = (uint32_t)pfw_text_number(part->series->cells[PFW_FIELD_NAME]),
        .begin_ns = entry->ts.least,
        .end_ns = PFW_MAX(entry->last_end, entry->ts.most),
        .events = (float)entry->calls,
        .busy = (float)(busy_ns * grid->columns_per_ns)};

    (void)error;
    rasterizer->is_blurred |= pfw_grid_blurs(grid, entry) || depths.least < depths.most;
    pfw_rasterizer_draw_summary(rasterizer, &summary);
    return PFW_OK;
}

static void add_slice(pfw_rasterizer *rasterizer, size_t strip, pfw_slice *slice, unsigned level,
                      const pfw_aggregated *row)
{
    const pfw_grid *grid = &rasterizer->target->picture->grid;

    if (row)
        slice->end_ns = slice->start_ns + grid->interval_ns;
    if (slice->end_ns < grid->begin_ns)
        return;
    if (row)
        pfw_rasterizer_draw_row(rasterizer, strip, *slice, row);
    else
        pfw_rasterizer_draw_event(rasterizer, strip, slice, level);
}

/* A batch is of one series. */
static pfw_status add_batch(const timeline *self, pfw_rasterizer *rasterizer, pfw_batch *batch,
                            pfw_error *error)
{
    const pfw_resolved_series *series = batch->parts->series;
    const pfw_aggregated *const *aggregated = NULL;
    pfw_slice slice = pfw_slice_of_series(batch->pool, series);
    pfw_vector vectors[DEPTH + 1];
    uint32_t strip = PFW_NO_ID;
    bool is_of_launch = is_launched(self, series);

    for (size_t column = PFW_THREAD_TID; column <= DEPTH; column++)
        PFW_TRY(pfw_batch_flat_vector(batch, column, &vectors[column], error));
    if (batch->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));

    const pfw_cell *tids = vectors[PFW_THREAD_TID].cells;
    for (size_t row = 0; row < batch->count && !rasterizer->is_full; row++) {
        if (!row || tids[row] != tids[row - 1]) {
            pfw_thread thread = pfw_thread_of_series(series, tids[row]);

            strip = pfw_dictionary_find(&self->strips, pfw_thread_key(&thread));
        }
        slice.start_ns = vectors[TS].cells[row];
        slice.end_ns = slice.start_ns + PFW_MAX(vectors[DUR].cells[row], 0);
        if (strip != PFW_NO_ID)
            add_slice(rasterizer, strip, &slice, level_of(vectors[DEPTH].cells[row], is_of_launch),
                      aggregated ? aggregated[row] : NULL);
    }
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    const timeline *self = (timeline *)base;
    pfw_rasterizer *rasterizer = &self->workers[task->worker];

    if (!PFW_EXTEND(rasterizer->strips, self->picture.strip_count))
        return pfw_fail_memory(error);
    PFW_TRY(add_batch(self, rasterizer, batch, error));
    return rasterizer->is_full ? PFW_END : PFW_OK;
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    timeline *self = (timeline *)base;
    pfw_rasterizer *end = self->workers + base->execution->threads;

    (void)error;
    for (pfw_rasterizer *worker = self->workers; worker < end; worker++)
        pfw_rasterizer_finish(worker);
    return PFW_OK;
}

static void close_timeline(pfw_operator *base)
{
    timeline *self = (timeline *)base;

    for (unsigned worker = 0; worker < base->execution->threads; worker++)
        pfw_rasterizer_free(&self->workers[worker]);
    free(self->workers);
}

static pfw_status open_timeline(void *context, const pfw_execution *execution, pfw_schema input,
                                pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, finish, .close = close_timeline,
                                                 .need = need, .take_summary = take_summary};
    timeline *self = context;

    (void)input;
    self->base = (pfw_operator){&methods, .execution = execution};
    PFW_TRY(pfw_run_has_launches(execution->run, &self->has_launches, error));
    self->workers = calloc(execution->threads, sizeof *self->workers);
    if (!self->workers)
        return pfw_fail_memory(error);

    for (unsigned worker = 0; worker < execution->threads; worker++)
        self->workers[worker].target = &self->target;
    pfw_picture_clear(&self->picture);
    *opened = &self->base;
    return PFW_OK;
}

/* The operator alone would do, but the scan can skip a whole trace by its pids. */
static void filter_processes(const timeline *self, const pfw_table *tracks, pfw_plan *plan)
{
    pfw_builder *builder = pfw_plan_builder(plan);
    const pfw_expression *tests[PFW_MAX_TRACKS];

    for (size_t strip = 0; strip < self->picture.strip_count; strip++) {
        pfw_cell pid = tracks->columns[PFW_THREAD_PID].cells[self->picture.strips[strip].track];

        if (pid == PFW_MISSING)
            return;
        tests[strip] = pfw_expr_between(builder, "pid", pid, pid);
    }
    pfw_plan_filter(plan, pfw_expr_join(builder, PFW_OP_OR, tests, self->picture.strip_count));
}

static pfw_status try_drawing(timeline *self, const pfw_call *call, pfw_error *error)
{
    const pfw_grid *grid = &self->picture.grid;
    pfw_plan *plan = pfw_plan_open(call->selection);

    filter_processes(self, call->viewer->tracks, plan);
    /* An aggregated row that starts up to an interval early still reaches the window. */
    pfw_plan_filter(plan, pfw_expr_during(pfw_plan_builder(plan), "ts",
                                          grid->begin_ns - grid->interval_ns, grid->end_ns));
    pfw_plan_project_thread(plan);
    for (size_t at = 0; at < PFW_COUNT_OF(COLUMNS); at++)
        pfw_plan_project(plan, COLUMNS[at]);
    pfw_plan_apply(plan, open_timeline, self);
    return pfw_call_run(call, plan, error);
}

/* A try that has too many spans stops at once, so only the last one costs much. */
static pfw_status draw(timeline *self, const pfw_call *call, pfw_error *error)
{
    pfw_raster_target *target = &self->target;
    pfw_grid *grid = &self->picture.grid;

    target->most_spans = MOST_SINGLE_EVENTS;
    PFW_TRY(try_drawing(self, call, error));

    pfw_grid_choose_resolution(grid, call, self->processes.keys.count);
    while (self->picture.span_count > target->most_spans) {
        target->folds_rows = target->least_span_ns > 0;
        target->least_span_ns = PFW_MAX(target->least_span_ns * SPAN_GROWTH, grid->column_ns);
        target->most_spans = MOST_SPANS;
        PFW_TRY(try_drawing(self, call, error));
    }
    return PFW_OK;
}

static pfw_status add_track(timeline *self, const pfw_table *tracks, pfw_bytes word,
                            pfw_error *error)
{
    pfw_picture *picture = &self->picture;
    int64_t track;

    PFW_TRY(pfw_whole_parse(word, PFW_QUANTITY_COUNT, 0, &track, error));
    if ((uint64_t)track >= tracks->row_count || picture->strip_count == PFW_MAX_TRACKS)
        return pfw_fail(error, PFW_USAGE, "tracks must list at most %d numbers below %zu",
                        PFW_MAX_TRACKS, tracks->row_count);

    pfw_thread thread = pfw_thread_of_row(tracks, (size_t)track);
    uint32_t strip = pfw_dictionary_add(&self->strips, pfw_thread_key(&thread));

    if (strip == PFW_NO_ID ||
        pfw_dictionary_add(&self->processes, pfw_process_key(&thread)) == PFW_NO_ID)
        return pfw_fail_memory(error);
    picture->strips[strip].track = (size_t)track;
    picture->strip_count = self->strips.keys.count;
    return PFW_OK;
}

static pfw_status read_tracks(timeline *self, pfw_call *call, pfw_error *error)
{
    const char *list = pfw_call_text(call, "tracks");
    int64_t version;

    PFW_TRY(pfw_call_integer(call, "version", 0, UINT32_MAX, &version, error));
    call->is_outdated = version != call->viewer->tracks_hash;
    if (call->is_outdated)
        return pfw_fail(error, PFW_USAGE, "the run has changed; reload the page");
    if (!list)
        return pfw_fail(error, PFW_USAGE, "tracks must be given, as in tracks=0,1,2");

    do {
        size_t length = strcspn(list, ",");

        PFW_TRY(add_track(self, call->viewer->tracks, (pfw_bytes){list, length}, error));
        list += length;
    } while (*list++);
    return PFW_OK;
}

static pfw_status answer(timeline *self, pfw_call *call, pfw_error *error)
{
    PFW_TRY(pfw_grid_read(&self->picture.grid, call, error));
    PFW_TRY(read_tracks(self, call, error));
    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(draw(self, call, error));
    return pfw_picture_write(&self->picture, call, error);
}

pfw_status pfw_answer_timeline(pfw_call *call, pfw_error *error)
{
    timeline self = {.target = {.picture = &self.picture, .lock = PTHREAD_MUTEX_INITIALIZER}};
    pfw_status status = answer(&self, call, error);

    pfw_picture_clear(&self.picture);
    pfw_dictionary_free(&self.strips);
    pfw_dictionary_free(&self.processes);

    return status;
}
