#include "exec/cover.h"

#include <pthread.h>

#include "model/run.h"

enum {
    /* One scan is meant to hold no more than this, at 16 bytes each and as many to sort them. */
    MOST_EVENTS = 1 << 21,
    FEWEST_EVENTS = 1 << 10,
    EVENT_BYTES = 32,
    MOST_HALVINGS = 24,
    TS = PFW_THREAD_COLUMNS,
    DUR
};

/* What is left of a layer. */
typedef struct {
    const pfw_interval *next;
    const pfw_interval *end;
    size_t layer;
} layer_cursor;

/* The layer at a moment, and a later moment until which that holds. */
static size_t layer_at(layer_cursor *cursors, size_t count, int64_t now_ns, int64_t *until_ns)
{
    for (layer_cursor *rest = cursors; rest < cursors + count; rest++) {
        while (rest->next < rest->end && rest->next->end_ns <= now_ns)
            rest->next++;
        if (rest->next == rest->end)
            continue;
        if (rest->next->begin_ns <= now_ns) {
            *until_ns = PFW_MIN(*until_ns, rest->next->end_ns);
            return rest->layer;
        }
        *until_ns = PFW_MIN(*until_ns, rest->next->begin_ns);
    }
    return PFW_COVER_LAYERS;
}

void pfw_cover_measure(pfw_cover *cover, pfw_interval stretch,
                       int64_t times_ns[PFW_COVER_LAYERS + 1])
{
    layer_cursor cursors[PFW_COVER_LAYERS];
    size_t count = 0;

    /* Most layers have nothing in a stretch. */
    for (size_t layer = 0; layer < PFW_COVER_LAYERS; layer++) {
        const pfw_intervals *set = &cover->layers[layer];
        size_t at = cover->passed[layer];

        if (at < set->count && set->items[at].begin_ns < stretch.end_ns)
            cursors[count++] = (layer_cursor){set->items + at, set->items + set->count, layer};
    }
    for (int64_t now_ns = stretch.begin_ns; now_ns < stretch.end_ns;) {
        int64_t until_ns = stretch.end_ns;
        size_t layer = layer_at(cursors, count, now_ns, &until_ns);

        times_ns[layer] += until_ns - now_ns;
        now_ns = until_ns;
    }
    for (layer_cursor *rest = cursors; rest < cursors + count; rest++)
        cover->passed[rest->layer] = (size_t)(rest->next - cover->layers[rest->layer].items);
}

/* The operator of one scan, which fills the covers of some tracks that follow each other. */
typedef struct {
    pfw_operator base;
    const pfw_cover_request *request;
    size_t first;
    PFW_ARRAY(pfw_cover) covers;
    size_t usual_events;  /* of a scan */
    size_t most_events;   /* past this, the scan stops */
    pthread_mutex_t lock; /* of the covers' contents, and of the next */
    size_t events;
} collector;

/* NULL if the series has no track in this scan. */
static const pfw_track *track_of(const collector *self, const pfw_resolved_series *series)
{
    size_t track = self->request->track_of(self->request->context, series);

    return track >= self->first && track < self->first + self->covers.count
               ? &self->request->tracks[track]
               : NULL;
}

static bool takes_any_thread(const collector *self, const pfw_track *track,
                             const pfw_resolved_series *series)
{
    const pfw_cover_request *request = self->request;

    return track->has_all_threads ||
           (request->shared_layers &&
            request->shared_layers & 1U << request->layer_of(request->context, series));
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    const pfw_track *track = track_of((collector *)base, part->series);

    if (!track || !(part->series->flags & PFW_SERIES_HAS_DUR))
        return PFW_NEEDS_NOTHING;

    pfw_cell tid = takes_any_thread((collector *)base, track, part->series)
                       ? PFW_MISSING
                       : track->thread.cells[PFW_THREAD_TID];

    return tid == PFW_MISSING || (tid >= part->entry->tid.least && tid <= part->entry->tid.most)
               ? PFW_NEEDS_ROWS
               : PFW_NEEDS_NOTHING;
}

/* Puts the track's in the batch's scratch, clipped to a span. */
static pfw_status read_intervals(const collector *self, pfw_batch *batch, const pfw_track *track,
                                 pfw_interval span, pfw_intervals *found, pfw_error *error)
{
    const pfw_cell *tid = &track->thread.cells[PFW_THREAD_TID];
    pfw_vector tids = {tid, .is_constant = true};
    pfw_vector starts, durations;

    if (!takes_any_thread(self, track, batch->parts->series))
        PFW_TRY(pfw_batch_vector(batch, PFW_THREAD_TID, &tids, error));
    PFW_TRY(pfw_batch_vector(batch, TS, &starts, error));
    PFW_TRY(pfw_batch_vector(batch, DUR, &durations, error));
    if (!PFW_BATCH_ROOM(batch, found->items, batch->count))
        return pfw_fail_memory(error);

    for (size_t row = 0; row < batch->count; row++) {
        int64_t begin_ns = pfw_vector_cell(&starts, row);
        int64_t end_ns;

        if (__builtin_add_overflow(begin_ns, PFW_MAX(pfw_vector_cell(&durations, row), 0), &end_ns))
            end_ns = INT64_MAX;
        begin_ns = PFW_MAX(begin_ns, span.begin_ns);
        end_ns = PFW_MIN(end_ns, span.end_ns);
        found->items[found->count] = (pfw_interval){.begin_ns = begin_ns, .end_ns = end_ns};
        found->count += begin_ns < end_ns && pfw_vector_cell(&tids, row) == *tid;
    }
    return PFW_OK;
}

/* With the lock held. */
static pfw_status add_intervals(collector *self, pfw_intervals *set, pfw_intervals found,
                                pfw_error *error)
{
    self->events += found.count;
    if (self->events > self->most_events)
        return PFW_END;
    if (!PFW_RESERVE(*set, set->count + found.count))
        return pfw_fail_memory(error);
    memcpy(set->items + set->count, found.items, found.count * sizeof *found.items);
    set->count += found.count;
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    collector *self = (collector *)base;
    size_t layer = self->request->layer_of(self->request->context, batch->parts->series);
    const pfw_track *track = track_of(self, batch->parts->series);
    pfw_intervals found = {0};

    (void)task;
    if (!track || layer == PFW_COVER_LAYERS)
        return PFW_OK;

    pfw_cover *cover = &self->covers.items[(size_t)(track - self->request->tracks) - self->first];

    PFW_TRY(read_intervals(self, batch, track, cover->span, &found, error));

    pthread_mutex_lock(&self->lock);
    pfw_status status = add_intervals(self, &cover->layers[layer], found, error);

    cover->is_recorded[layer] = true;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static pfw_status unite_layers(pfw_cover *cover, unsigned threads, pfw_error *error)
{
    for (size_t layer = 0; layer < PFW_COVER_LAYERS; layer++)
        if (!pfw_intervals_unite(&cover->layers[layer], threads))
            return pfw_fail_memory(error);
    return PFW_OK;
}

static pfw_status unite_cover(void *context, const pfw_task *task, pfw_error *error)
{
    return unite_layers(&((collector *)context)->covers.items[task->item], 1, error);
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    collector *self = (collector *)base;
    unsigned threads = base->execution->threads;

    if (self->events > self->most_events)
        return PFW_OK;
    return self->covers.count == 1
               ? unite_layers(self->covers.items, threads, error)
               : pfw_parallel(threads, self->covers.count, unite_cover, self, error);
}

static void empty_covers(collector *self)
{
    for (size_t at = 0; at < self->covers.count; at++) {
        pfw_cover *cover = &self->covers.items[at];

        for (size_t layer = 0; layer < PFW_COVER_LAYERS; layer++)
            free(cover->layers[layer].items);
        *cover = (pfw_cover){.span = cover->span};
    }
}

static void close_collector(pfw_operator *base)
{
    (void)base;
}

static pfw_status open_collector(void *context, const pfw_execution *execution, pfw_schema input,
                                 pfw_operator **opened, pfw_error *error)
{
    static const pfw_operator_methods methods = {push, finish, .close = close_collector,
                                                 .need = need};
    collector *self = context;

    (void)input;
    (void)error;
    empty_covers(self);
    self->events = 0;
    self->base = (pfw_operator){.methods = &methods, .execution = execution};
    *opened = &self->base;
    return PFW_OK;
}

/* These tests change no answer. They let the scan skip what other scans read. */
static void narrow_to_covers(const collector *self, pfw_plan *plan)
{
    pfw_builder *tests = pfw_plan_builder(plan);
    pfw_bounds ranks = PFW_NO_BOUNDS;
    pfw_bounds times_ns = PFW_NO_BOUNDS;

    for (size_t at = 0; at < self->covers.count; at++) {
        pfw_cell rank = self->request->tracks[self->first + at].thread.cells[PFW_THREAD_RANK];
        pfw_interval span = self->covers.items[at].span;

        pfw_bounds_add(&ranks, (pfw_bounds){rank, rank});
        pfw_bounds_add(&times_ns, (pfw_bounds){span.begin_ns, span.end_ns});
    }
    if (pfw_cell_is_integer(ranks.least))
        pfw_plan_filter(plan, pfw_expr_between(tests, "rank", ranks.least, ranks.most));
    if (times_ns.most < INT64_MAX)
        pfw_plan_filter(plan, pfw_expr_during(tests, "ts", times_ns.least, times_ns.most + 1));
}

static pfw_status fill_covers(collector *self, pfw_run *run, pfw_error *error)
{
    static const char *const columns[] = {"ts", "dur", "cat", "name"};
    pfw_plan *plan = pfw_plan_open(self->request->selection);

    pfw_plan_filter(plan, self->request->test);
    pfw_plan_filter(plan, pfw_expr_is(pfw_plan_builder(plan), "kind", PFW_LITERAL("call")));
    narrow_to_covers(self, plan);
    pfw_plan_project_thread(plan);
    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        pfw_plan_project(plan, columns[at]);
    if (self->request->shared_layers)
        pfw_plan_project(plan, "trace");
    pfw_plan_apply(plan, open_collector, self);

    pfw_status status = pfw_plan_run(run, plan, NULL, NULL, error);

    pfw_plan_close(plan);
    return status;
}

static pfw_interval equal_part(pfw_interval span, uint64_t part, uint64_t parts)
{
    pfw_wide length_ns = (pfw_wide)span.end_ns - span.begin_ns;

    return (pfw_interval){.begin_ns = (int64_t)(span.begin_ns + length_ns * part / parts),
                          .end_ns = (int64_t)(span.begin_ns + length_ns * (part + 1) / parts)};
}

/* Fills the covers, visits them, and empties them. Jobs pause, so a part of a track may hold far
 * more than its share of the events; it is then halved. */
static pfw_status scan_covers(collector *self, pfw_run *run, unsigned halvings, pfw_error *error)
{
    const pfw_cover_request *request = self->request;
    pfw_interval span = self->covers.items[0].span;

    self->most_events =
        self->covers.count == 1 && halvings < MOST_HALVINGS ? 2 * self->usual_events : SIZE_MAX;

    pfw_status status = fill_covers(self, run, error);
    bool is_whole = self->events <= self->most_events;

    for (size_t at = 0; status == PFW_OK && is_whole && at < self->covers.count; at++)
        status = request->visit(request->context, self->first + at, &self->covers.items[at], error);
    empty_covers(self);
    for (uint64_t half = 0; status == PFW_OK && !is_whole && half < 2; half++) {
        self->covers.items[0].span = equal_part(span, half, 2);
        status = scan_covers(self, run, halvings + 1, error);
    }
    return status;
}

/* Scans the track at self->first, with as many after it as fit. */
static pfw_status scan_next(collector *self, pfw_run *run, pfw_error *error)
{
    const pfw_track *tracks = self->request->tracks;
    uint64_t parts = tracks[self->first].events / self->usual_events + 1;
    uint64_t events = 0;

    self->covers.count = 0;
    for (size_t at = self->first; at < self->request->track_count; at++) {
        events += tracks[at].events;
        if (events >= self->usual_events && at > self->first)
            break;
        if (!PFW_PUSH(self->covers, (pfw_cover){.span = tracks[at].span}))
            return pfw_fail_memory(error);
    }
    for (uint64_t part = 0; part < parts; part++) {
        self->covers.items[0].span = equal_part(tracks[self->first].span, part, parts);
        PFW_TRY(scan_covers(self, run, 0, error));
    }
    self->first += self->covers.count;
    return PFW_OK;
}

pfw_status pfw_cover_run(pfw_run *run, const pfw_cover_request *request, pfw_error *error)
{
    collector self = {
        .request = request, .usual_events = MOST_EVENTS, .lock = PTHREAD_MUTEX_INITIALIZER};
    uint64_t fitting = run->options.memory_bytes / EVENT_BYTES;
    pfw_status status = PFW_OK;

    if (run->options.memory_bytes && fitting < MOST_EVENTS)
        self.usual_events = PFW_MAX(fitting, (uint64_t)FEWEST_EVENTS);
    while (status == PFW_OK && self.first < request->track_count)
        status = scan_next(&self, run, error);
    free(self.covers.items);
    return status;
}
