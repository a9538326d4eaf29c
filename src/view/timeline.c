/* /api/timeline: scans the window of some tracks into a picture.
 *
 * The picture nests its spans itself. Density has its levels from the field
 * depth, and a summary its times from self, both of which need a sweep of the whole run. The
 * parameter rough does without: density is then one level, and self times are durations. */
#include "context/launches.h"
#include "context/slices.h"
#include "scan/derived.h"
#include "view/raster.h"
#include "view/self_time.h"
#include "view/track_choice.h"

enum {
    MOST_SPANS = 100000,
    SPAN_GROWTH = 4 /* of the shortest span, from one try to the next */
};

enum {
    TID = PFW_SLICE_FIELD_COUNT,
    PROCESS,
    DERIVED /* depth, or in a summary self; only if the picture has depths */
};

/* The operator, and the picture that it draws. */
typedef struct {
    pfw_operator base;
    pfw_picture picture;
    pfw_raster_target target;
    pfw_track_choice choice;
    pfw_rasterizer *workers;
    bool has_launches;
} timeline;

/* Of a part with several threads, the first. */
static pfw_thread thread_of(const pfw_part *part)
{
    bool has_tid = part->series->flags & PFW_SERIES_HAS_TID;

    return pfw_thread_of_series(part->series, has_tid ? part->entry->tid.least : PFW_MISSING);
}

/* 0 for an event that goes by its depth. That of GPU work is its launch's, on another track. */
static unsigned own_level(const timeline *self, const pfw_resolved_series *series)
{
    const pfw_texts *texts = self->base.execution->run->texts;

    if (self->has_launches &&
        pfw_gpu_part_of_cell(texts, series->cells[PFW_FIELD_CAT]) == PFW_GPU_WORK)
        return PFW_LAUNCHED_LEVEL;
    return pfw_slice_of_series(texts, series).is_leaf ? PFW_ASYNC_LEVEL : 0;
}

/* Without depths, density goes below all spans. */
static unsigned level_of(const timeline *self, int64_t depth, unsigned own, bool is_span)
{
    if (own || self->picture.is_summary)
        return own;
    if (!self->picture.has_depths)
        return is_span ? 0 : PFW_SPAN_LEVELS - 1;
    return (unsigned)PFW_MIN(PFW_MAX(depth, 0), (int64_t)PFW_SPAN_LEVELS - 1);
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
                         ? pfw_track_choice_find(&self->choice, thread)
                         : pfw_dictionary_find(&self->choice.processes, pfw_process_key(&thread));

    if (found == PFW_NO_ID || (!is_aggregated && end_ns < grid->begin_ns))
        return PFW_NEEDS_NOTHING;

    return has_one_thread && !is_aggregated && pfw_grid_takes_summary(grid, entry)
               ? PFW_NEEDS_SUMMARY
               : PFW_NEEDS_ROWS;
}

/* A part has no sum of self times, so their share is taken to be that of the longest. */
static double busy_of(const timeline *self, const pfw_entry *entry, pfw_bounds derived)
{
    bool is_of_self = self->picture.is_summary && self->picture.has_depths && entry->dur.most > 0;
    double share = is_of_self ? (double)derived.most / (double)entry->dur.most : 1;

    return PFW_MAX((double)entry->dur_sum * share, 0) + (double)entry->calls;
}

static pfw_status take_summary(pfw_operator *base, unsigned worker, const pfw_part *part,
                               pfw_error *error)
{
    timeline *self = (timeline *)base;
    pfw_rasterizer *rasterizer = &self->workers[worker];
    const pfw_grid *grid = &self->picture.grid;
    const pfw_entry *entry = part->entry;
    const pfw_column_summary *column =
        self->picture.has_depths ? pfw_part_derived(part, &part->fields[DERIVED]) : NULL;
    pfw_bounds derived = column ? column->numbers : (pfw_bounds){0};
    pfw_summary_slice summary = {
        .level = self->picture.is_summary
                     ? 0
                     : level_of(self, derived.least, own_level(self, part->series), false),
        .strip = self->choice.strips.items[pfw_track_choice_find(&self->choice, thread_of(part))],
        .name = (uint32_t)pfw_text_number(part->series->cells[PFW_FIELD_NAME]),
        .begin_ns = entry->ts.least,
        .end_ns = PFW_MAX(entry->last_end, entry->ts.most),
        .events = (float)entry->calls,
        .busy = (float)(busy_of(self, entry, derived) * grid->columns_per_ns)};

    (void)error;
    rasterizer->is_blurred |=
        pfw_grid_blurs(grid, entry) || (!self->picture.is_summary && derived.least < derived.most);
    pfw_rasterizer_draw_summary(rasterizer, &summary);
    return PFW_OK;
}

/* The columns of a batch, which is of one series. */
typedef struct {
    pfw_slice_columns slices;
    const pfw_cell *tids;
    const pfw_cell *derived;                 /* NULL without depths */
    const pfw_aggregated *const *aggregated; /* NULL if none is */
    unsigned own_level;
} batch_columns;

static pfw_status load_cells(pfw_batch *batch, size_t column, const pfw_cell **cells,
                             pfw_error *error)
{
    pfw_vector vector;

    PFW_TRY(pfw_batch_flat_vector(batch, column, &vector, error));
    *cells = vector.cells;
    return PFW_OK;
}

static pfw_status load_columns(const timeline *self, pfw_batch *batch, batch_columns *columns,
                               pfw_error *error)
{
    *columns = (batch_columns){.own_level = own_level(self, batch->parts->series)};
    if (batch->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(batch, &columns->aggregated, error));
    if (self->picture.has_depths)
        PFW_TRY(load_cells(batch, DERIVED, &columns->derived, error));
    PFW_TRY(load_cells(batch, TID, &columns->tids, error));
    return pfw_slice_columns_load(batch, 0, &columns->slices, error);
}

static void add_row(const timeline *self, pfw_rasterizer *rasterizer, uint32_t thread,
                    const batch_columns *columns, uint32_t row)
{
    const pfw_grid *grid = &self->picture.grid;
    const pfw_aggregated *calls = columns->aggregated ? columns->aggregated[row] : NULL;
    int64_t length_ns = pfw_length_of(columns->slices.durations[row]);
    pfw_cell derived = columns->derived ? columns->derived[row] : length_ns;
    uint32_t strip = self->choice.strips.items[thread];
    pfw_slice slice;

    pfw_slice_load(&columns->slices, row, &slice);
    slice.name = columns->slices.model.name;
    if (calls)
        slice.end_ns = slice.start_ns + grid->interval_ns;
    if (slice.end_ns < grid->begin_ns)
        return;

    bool is_span = (double)length_ns >= self->target.least_span_ns;
    unsigned level =
        level_of(self, derived, slice.is_leaf ? PFW_ASYNC_LEVEL : columns->own_level, is_span);

    if (calls)
        pfw_rasterizer_draw_row(rasterizer, strip, slice, calls);
    else
        pfw_rasterizer_draw_event(
            rasterizer, strip,
            &(pfw_span){slice, 0, pfw_length_of(derived), thread, (uint8_t)level});
}

static pfw_status add_batch(const timeline *self, pfw_rasterizer *rasterizer, pfw_batch *batch,
                            pfw_error *error)
{
    batch_columns columns;
    uint32_t thread = PFW_NO_ID;

    PFW_TRY(load_columns(self, batch, &columns, error));
    for (uint32_t row = 0; row < batch->count && !rasterizer->is_full; row++) {
        if (!row || columns.tids[row] != columns.tids[row - 1])
            thread = pfw_track_choice_find(
                &self->choice, pfw_thread_of_series(batch->parts->series, columns.tids[row]));
        if (thread != PFW_NO_ID)
            add_row(self, rasterizer, thread, &columns, row);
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
    self->has_launches = pfw_run_gpu_content(execution->run).has_launches;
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
static void filter_processes(const timeline *self, pfw_plan *plan)
{
    pfw_builder *builder = pfw_plan_builder(plan);
    const pfw_expression *tests[PFW_MAX_TRACKS];

    for (size_t strip = 0; strip < self->picture.strip_count; strip++) {
        pfw_bounds pids = self->choice.pids[strip];

        if (pids.least == PFW_MISSING)
            return;
        tests[strip] = pfw_expr_between(builder, "pid", pids.least, pids.most);
    }
    pfw_plan_filter(plan, pfw_expr_join(builder, PFW_OP_OR, tests, self->picture.strip_count));
}

static pfw_status try_drawing(timeline *self, const pfw_call *call, pfw_error *error)
{
    const pfw_grid *grid = &self->picture.grid;
    pfw_plan *plan = pfw_plan_open(call->selection);
    pfw_field fields[PFW_SLICE_FIELD_COUNT];

    filter_processes(self, plan);
    /* An aggregated row that starts up to an interval early still reaches the window. */
    pfw_plan_filter(plan, pfw_expr_during(pfw_plan_builder(plan), "ts",
                                          grid->begin_ns - grid->interval_ns, grid->end_ns));
    pfw_slice_fields(fields);
    for (size_t at = 0; at < PFW_COUNT_OF(fields); at++)
        pfw_plan_project(plan, fields[at].name);
    pfw_plan_project(plan, "tid");
    pfw_plan_project(plan, "process");
    if (self->picture.has_depths)
        pfw_plan_project(plan, self->picture.is_summary ? "self" : "depth");
    pfw_plan_apply(plan, open_timeline, self);
    return pfw_call_run(call, plan, error);
}

/* A try that has too many spans stops at once, so only the last one costs much. */
static pfw_status draw(timeline *self, const pfw_call *call, pfw_error *error)
{
    pfw_raster_target *target = &self->target;
    pfw_grid *grid = &self->picture.grid;

    target->most_spans = PFW_MOST_SINGLE_EVENTS;
    target->folds_rows = self->picture.is_summary;
    PFW_TRY(try_drawing(self, call, error));
    if (self->picture.span_count <= target->most_spans)
        return PFW_OK;

    self->picture.has_depths = !pfw_call_text(call, "rough");
    target->most_spans = MOST_SPANS;
    pfw_grid_choose_resolution(grid, call, self->choice.processes.keys.count);
    do {
        target->folds_rows = self->picture.is_summary || target->least_span_ns > 0;
        target->least_span_ns = PFW_MAX(target->least_span_ns * SPAN_GROWTH, grid->column_ns);
        PFW_TRY(try_drawing(self, call, error));
    } while (self->picture.span_count > target->most_spans);
    return PFW_OK;
}

static pfw_status answer(timeline *self, pfw_call *call, pfw_error *error)
{
    PFW_TRY(pfw_grid_read(&self->picture.grid, call, error));
    self->picture.is_summary = pfw_call_text(call, "summary") != NULL;
    PFW_TRY(pfw_track_choice_read(&self->choice, call, &self->picture, error));
    PFW_TRY(pfw_call_select(call, error));
    PFW_TRY(draw(self, call, error));
    if (self->picture.is_summary)
        pfw_picture_spread_spans(&self->picture);
    return pfw_picture_write(&self->picture, call, error);
}

pfw_status pfw_answer_timeline(pfw_call *call, pfw_error *error)
{
    timeline self = {.target = {.picture = &self.picture, .lock = PTHREAD_MUTEX_INITIALIZER}};
    pfw_status status = answer(&self, call, error);

    pfw_picture_clear(&self.picture);
    pfw_track_choice_free(&self.choice);
    return status;
}
