/* /api/timeline: scans the window of some tracks into a picture. */
#include "base/units.h"
#include "view/raster.h"

enum {
    MOST_SINGLE_EVENTS = 12000, /* up to these, even the shortest event is a span */
    MOST_SPANS = 100000,
    SPAN_GROWTH = 4 /* of the shortest span, from one try to the next */
};

/* The operator, and the picture that it draws. */
typedef struct {
    pfw_operator base;
    pfw_schema input;
    pfw_picture picture;
    pfw_raster_target target;
    pfw_dictionary strips; /* by pfw_thread_key */
    pfw_dictionary processes;
    pfw_rasterizer *workers;
} timeline;

/* Of a part with several threads, the first. */
static pfw_thread thread_of(const pfw_part *part)
{
    bool has_tid = part->series->flags & PFW_SERIES_HAS_TID;

    return pfw_thread_of_series(part->series, has_tid ? part->entry->tid.least : PFW_MISSING);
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

    /* The chunks in the middle of the window show in which level each name belongs. */
    int64_t middle_ns = grid->begin_ns + (grid->end_ns - grid->begin_ns) / 2;
    bool is_sample = entry->ts.least <= middle_ns && middle_ns <= end_ns;

    return has_one_thread && !is_aggregated && !is_sample && pfw_grid_takes_summary(grid, entry)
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
    pfw_summary_slice summary = {
        .strip = pfw_dictionary_find(&self->strips, pfw_thread_key(&thread)),
        .name = (uint32_t)pfw_text_number(part->series->cells[PFW_FIELD_NAME]),
        .begin_ns = entry->ts.least,
        .end_ns = PFW_MAX(entry->last_end, entry->ts.most),
        .events = (float)entry->calls,
        .busy = (float)(busy_ns * grid->columns_per_ns)};

    rasterizer->is_blurred |= pfw_grid_blurs(grid, entry);
    return PFW_PUSH(rasterizer->summaries, summary) ? PFW_OK : pfw_fail_memory(error);
}

static bool add_slice(pfw_rasterizer *rasterizer, size_t strip, pfw_slice slice,
                      const pfw_aggregated *row)
{
    const pfw_grid *grid = &rasterizer->target->picture->grid;

    if (row)
        slice.end_ns = slice.start_ns + grid->interval_ns;
    if (slice.end_ns < grid->begin_ns)
        return true;
    if (row)
        pfw_rasterizer_draw_row(rasterizer, strip, slice, row);
    return row || PFW_PUSH(rasterizer->strips.items[strip].pending, slice);
}

static pfw_status add_batch(const timeline *self, pfw_rasterizer *rasterizer, pfw_batch *batch,
                            pfw_error *error)
{
    const pfw_aggregated *const *aggregated = NULL;
    pfw_slice_batch loaded;

    PFW_TRY(pfw_slice_batch_load(batch, self->input, &loaded, error));
    if (batch->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(batch, &aggregated, error));

    for (size_t first = 0, end; first < batch->count; first = end) {
        pfw_thread thread;

        end = pfw_slice_batch_thread(&loaded, first, &thread);

        uint32_t strip = pfw_dictionary_find(&self->strips, pfw_thread_key(&thread));

        for (size_t row = first; strip != PFW_NO_ID && row < end; row++)
            if (!add_slice(rasterizer, strip, loaded.slices[row],
                           aggregated ? aggregated[row] : NULL))
                return pfw_fail_memory(error);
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
    if (!pfw_rasterizer_draw_pending(rasterizer))
        return pfw_fail_memory(error);
    return rasterizer->is_full ? PFW_END : PFW_OK;
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    timeline *self = (timeline *)base;
    pfw_rasterizer *end = self->workers + base->execution->threads;

    (void)error;
    for (pfw_rasterizer *worker = self->workers; worker < end; worker++)
        pfw_rasterizer_finish(worker);
    for (const pfw_rasterizer *worker = self->workers; worker < end; worker++)
        for (size_t i = 0; i < worker->summaries.count; i++)
            pfw_picture_add_summary(&self->picture, &worker->summaries.items[i]);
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

    self->base = (pfw_operator){&methods, execution, .wants_whole_chunks = true};
    self->input = input;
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
    pfw_plan_project_slices(plan, call->viewer->argument_keys);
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
