#include "exec/cover.h"

#include <pthread.h>

enum {
    MOST_EVENTS = 1 << 21, /* of one scan: 32 MiB of intervals, and as much to sort them */
    TS = PFW_THREAD_COLUMNS,
    DUR
};

/* The layer at a moment, and a later moment until which that holds. */
static size_t layer_at(pfw_cover *cover, int64_t now_ns, int64_t *until_ns)
{
    for (size_t layer = 0; layer < PFW_COVER_LAYERS; layer++) {
        const pfw_intervals *set = &cover->layers[layer];
        size_t *at = &cover->passed[layer];

        while (*at < set->count && set->items[*at].end_ns <= now_ns)
            ++*at;
        if (*at == set->count)
            continue;
        if (set->items[*at].begin_ns <= now_ns) {
            *until_ns = PFW_MIN(*until_ns, set->items[*at].end_ns);
            return layer;
        }
        *until_ns = PFW_MIN(*until_ns, set->items[*at].begin_ns);
    }
    return PFW_COVER_LAYERS;
}

void pfw_cover_measure(pfw_cover *cover, pfw_interval stretch,
                       int64_t times_ns[PFW_COVER_LAYERS + 1])
{
    for (int64_t now_ns = stretch.begin_ns; now_ns < stretch.end_ns;) {
        int64_t until_ns = stretch.end_ns;
        size_t layer = layer_at(cover, now_ns, &until_ns);

        times_ns[layer] += until_ns - now_ns;
        now_ns = until_ns;
    }
}

/* The operator of one scan, which fills the covers of some tracks that follow each other. */
typedef struct {
    pfw_operator base;
    const pfw_cover_request *request;
    pfw_dictionary processes; /* numbered as all the tracks are */
    size_t first;
    PFW_ARRAY(pfw_cover) covers;
    pthread_mutex_t lock;
} collector;

/* NULL if the series' process has no track in this scan. */
static pfw_cover *cover_of(const collector *self, const pfw_resolved_series *series, pfw_cell *tid)
{
    pfw_thread thread = pfw_thread_of_series(series, PFW_MISSING);
    uint32_t track = pfw_dictionary_find(&self->processes, pfw_process_key(&thread));

    if (track == PFW_NO_ID || track < self->first || track >= self->first + self->covers.count)
        return NULL;
    *tid = self->request->tracks[track].thread.cells[PFW_THREAD_TID];
    return &self->covers.items[track - self->first];
}

static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    pfw_cell tid;

    if (!(part->series->flags & PFW_SERIES_HAS_DUR) ||
        !cover_of((collector *)base, part->series, &tid))
        return PFW_NEEDS_NOTHING;
    return tid == PFW_MISSING || (tid >= part->entry->tid.least && tid <= part->entry->tid.most)
               ? PFW_NEEDS_ROWS
               : PFW_NEEDS_NOTHING;
}

/* Puts those of one thread in the batch's scratch. */
static pfw_status read_intervals(pfw_batch *batch, pfw_cell tid, pfw_intervals *found,
                                 pfw_error *error)
{
    pfw_vector tids, starts, durations;

    PFW_TRY(pfw_batch_vector(batch, PFW_THREAD_TID, &tids, error));
    PFW_TRY(pfw_batch_vector(batch, TS, &starts, error));
    PFW_TRY(pfw_batch_vector(batch, DUR, &durations, error));
    if (!PFW_BATCH_ROOM(batch, found->items, batch->count))
        return pfw_fail_memory(error);

    for (size_t row = 0; row < batch->count; row++) {
        pfw_interval *next = &found->items[found->count];
        pfw_cell dur_ns = pfw_vector_cell(&durations, row);

        next->begin_ns = pfw_vector_cell(&starts, row);
        if (__builtin_add_overflow(next->begin_ns, dur_ns, &next->end_ns))
            next->end_ns = INT64_MAX;
        found->count += dur_ns > 0 && pfw_vector_cell(&tids, row) == tid;
    }
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    collector *self = (collector *)base;
    size_t layer = self->request->layer_of(self->request->context, batch->parts->series);
    pfw_cell tid = PFW_MISSING;
    pfw_cover *cover = cover_of(self, batch->parts->series, &tid);
    pfw_intervals found = {0};

    (void)task;
    if (!cover || layer == PFW_COVER_LAYERS)
        return PFW_OK;
    PFW_TRY(read_intervals(batch, tid, &found, error));

    pthread_mutex_lock(&self->lock);
    pfw_intervals *set = &cover->layers[layer];
    bool has_room = PFW_RESERVE(*set, set->count + found.count);

    if (has_room) {
        memcpy(set->items + set->count, found.items, found.count * sizeof *found.items);
        set->count += found.count;
    }
    pthread_mutex_unlock(&self->lock);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status unite_layer(void *context, const pfw_task *task, pfw_error *error)
{
    pfw_cover *cover = &((collector *)context)->covers.items[task->item / PFW_COVER_LAYERS];

    return pfw_intervals_unite(&cover->layers[task->item % PFW_COVER_LAYERS], 1)
               ? PFW_OK
               : pfw_fail_memory(error);
}

static pfw_status finish(pfw_operator *base, pfw_error *error)
{
    collector *self = (collector *)base;

    return pfw_parallel(base->execution->threads, self->covers.count * PFW_COVER_LAYERS,
                        unite_layer, self, error);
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
    if (times_ns.least < times_ns.most)
        pfw_plan_filter(plan, pfw_expr_during(tests, "ts", times_ns.least, times_ns.most));
}

/* Fills the covers that wait, visits them, and drops them. */
static pfw_status scan_covers(collector *self, pfw_run *run, pfw_error *error)
{
    static const char *const columns[] = {"ts", "dur", "cat", "name"};
    const pfw_cover_request *request = self->request;

    if (!self->covers.count)
        return PFW_OK;

    pfw_plan *plan = pfw_plan_open(request->selection);

    pfw_plan_filter(plan, request->test);
    narrow_to_covers(self, plan);
    pfw_plan_project_thread(plan);
    for (size_t at = 0; at < PFW_COUNT_OF(columns); at++)
        pfw_plan_project(plan, columns[at]);
    pfw_plan_apply(plan, open_collector, self);

    pfw_status status = pfw_plan_run(run, plan, NULL, NULL, error);

    pfw_plan_close(plan);
    for (size_t at = 0; status == PFW_OK && at < self->covers.count; at++)
        status = request->visit(request->context, self->first + at, &self->covers.items[at], error);
    empty_covers(self);
    self->covers.count = 0;
    return status;
}

static pfw_interval equal_part(pfw_interval span, uint64_t part, uint64_t parts)
{
    pfw_wide length_ns = (pfw_wide)span.end_ns - span.begin_ns;

    return (pfw_interval){.begin_ns = (int64_t)(span.begin_ns + length_ns * part / parts),
                          .end_ns = (int64_t)(span.begin_ns + length_ns * (part + 1) / parts)};
}

static pfw_status scan_tracks(collector *self, pfw_run *run, pfw_error *error)
{
    uint64_t waiting = 0;

    for (size_t at = 0; at < self->request->track_count; at++) {
        const pfw_track *track = &self->request->tracks[at];
        uint64_t parts = track->events / MOST_EVENTS + 1;

        for (uint64_t part = 0; part < parts; part++) {
            waiting += track->events;
            if (waiting >= MOST_EVENTS || !self->covers.count) {
                PFW_TRY(scan_covers(self, run, error));
                waiting = track->events;
                self->first = at;
            }
            if (!PFW_PUSH(self->covers, (pfw_cover){.span = equal_part(track->span, part, parts)}))
                return pfw_fail_memory(error);
        }
    }
    return scan_covers(self, run, error);
}

pfw_status pfw_cover_run(pfw_run *run, const pfw_cover_request *request, pfw_error *error)
{
    collector self = {.request = request, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool has_room = true;

    for (size_t at = 0; has_room && at < request->track_count; at++)
        has_room = pfw_dictionary_add(&self.processes,
                                      pfw_process_key(&request->tracks[at].thread)) != PFW_NO_ID;

    pfw_status status = has_room ? scan_tracks(&self, run, error) : pfw_fail_memory(error);

    free(self.covers.items);
    pfw_dictionary_free(&self.processes);
    return status;
}
