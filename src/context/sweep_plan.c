#include "context/sweep_plan.h"

#include "base/clock.h"
#include "context/process.h"
#include "model/run.h"

enum {
    LONGEST_CHAIN = 100000,
    MOST_NEW_GROUPS = 16 /* of one extent: enough to share it among threads */
};

struct pfw_swept_process {
    uint32_t rank;
    uint32_t group;
    bool follows_rank;
};

/* The processes that are first met in one extent. Empty when zeroed. */
typedef struct {
    size_t count;
    uint32_t groups[MOST_NEW_GROUPS];
} new_processes;

/* One series of the current chunk. */
typedef struct {
    uint32_t group;
    uint64_t rows;
    pfw_bounds starts;
} listed_series;

typedef struct {
    pfw_chunk_reader reader;
    PFW_ARRAY(listed_series) series;
    PFW_ARRAY(pfw_sweep_read) reads; /* of the current extent */
    char padding[PFW_CACHE_LINE];
} lister;

typedef struct {
    pfw_sweep_plan *plan;
    lister *listers;
} listing;

void pfw_sweep_extent_close(pfw_sweep_extent *extent)
{
    if (!extent->open)
        return;
    pfw_extent_view_close(&extent->open->view);
    for (size_t output = 0; output < PFW_MOST_SWEEP_OUTPUTS; output++)
        pfw_stored_parts_free(&extent->open->outputs[output]);
    free(extent->open);
    extent->open = NULL;
}

void pfw_sweep_plan_free(pfw_sweep_plan *plan)
{
    for (size_t at = 0; at < plan->extents.count; at++)
        pfw_sweep_extent_close(&plan->extents.items[at]);
    free(plan->extents.items);
    pfw_dictionary_free(&plan->process_ids);
    pfw_dictionary_free(&plan->rank_ids);
    free(plan->reads.items);
    free(plan->tasks.items);
    free(plan->processes.items);
}

/* Clipping passes an end down a chain of events that each outlast their parent by a tick. So an
 * event can matter a little after it has ended. */
static bool is_in_time(const pfw_sweep *sweep, pfw_bounds time_ns, int64_t tick_ns)
{
    pfw_wide slack_ns = (pfw_wide)PFW_MAX(tick_ns, PFW_MICROSECOND_NS) * LONGEST_CHAIN;

    return !sweep->time_ns || (time_ns.least <= sweep->time_ns->most &&
                               time_ns.most + slack_ns >= sweep->time_ns->least);
}

bool pfw_sweep_takes_part(const pfw_sweep *sweep, const pfw_part *part)
{
    const pfw_entry *entry = part->entry;

    return is_in_time(sweep,
                      (pfw_bounds){entry->ts.least, PFW_MAX(entry->last_end, entry->ts.most)},
                      part->series->cells[PFW_FIELD_UNIT]);
}

static bool takes(const pfw_sweep_plan *plan, const pfw_resolved_series *series)
{
    return !(series->flags & PFW_SERIES_COUNTER) && plan->rule->takes(plan->rule->context, series);
}

/* Of the process that is about to be added. */
static uint32_t choose_group(const pfw_sweep_plan *plan, struct pfw_swept_process process,
                             new_processes *met)
{
    uint32_t own = (uint32_t)plan->processes.count;
    uint32_t *group = &met->groups[met->count % MOST_NEW_GROUPS];

    if (met->count++ < MOST_NEW_GROUPS)
        return *group = own;

    struct pfw_swept_process first = plan->processes.items[*group];
    bool is_alike = first.rank == process.rank && first.follows_rank == process.follows_rank;

    return is_alike || !plan->rule->follows_rank ? *group : own;
}

static bool add_process(pfw_sweep_plan *plan, const pfw_cell *cells, bool follows_rank,
                        new_processes *met)
{
    const pfw_cell rank[] = {cells[PFW_FIELD_RUN_DIR], cells[PFW_FIELD_RANK] == PFW_MISSING
                                                           ? cells[PFW_FIELD_HOST]
                                                           : cells[PFW_FIELD_RANK]};
    uint32_t id = pfw_dictionary_add(&plan->rank_ids, (pfw_bytes){(const char *)rank, sizeof rank});
    struct pfw_swept_process process = {id, .follows_rank = follows_rank};

    pfw_bounds_add(&plan->pids, (pfw_bounds){cells[PFW_FIELD_PID], cells[PFW_FIELD_PID]});
    process.group = choose_group(plan, process, met);
    return id != PFW_NO_ID && PFW_PUSH(plan->processes, process);
}

/* A new process is added unless met is NULL. No group if it is not swept, or memory is short. */
static pfw_swept_series place_series(pfw_sweep_plan *plan, const pfw_resolved_series *series,
                                     new_processes *met)
{
    const pfw_sweep_rule *rule = plan->rule;
    const struct {
        pfw_process process;
        pfw_cell follows_rank;
    } whole = {pfw_process_of(series),
               rule->follows_rank && rule->follows_rank(rule->context, series)};
    pfw_bytes key = {(const char *)&whole, sizeof whole};

    pthread_mutex_lock(&plan->lock);
    uint32_t id = met ? pfw_dictionary_add(&plan->process_ids, key)
                      : pfw_dictionary_find(&plan->process_ids, key);

    if (id != PFW_NO_ID && id >= plan->processes.count &&
        (id > plan->processes.count || !add_process(plan, series->cells, whole.follows_rank, met)))
        id = PFW_NO_ID;
    plan->sweep->is_whole &= id != PFW_NO_ID;

    pfw_swept_series placed = {id, id == PFW_NO_ID ? id : plan->processes.items[id].group};
    pthread_mutex_unlock(&plan->lock);
    return placed;
}

pfw_status pfw_sweep_extent_open(pfw_sweep_plan *plan, pfw_sweep_extent *extent, pfw_error *error)
{
    struct pfw_swept_extent *open = extent->open = calloc(1, sizeof *open);
    bool adds = !plan->sweep->demand;
    new_processes met = {0};

    if (!open)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_extent_view_open(&open->view, &plan->source->context, extent->place.trace,
                                 extent->place.extent, extent->first_chunk, error));

    size_t count = open->view.head.series.count;
    open->series = pfw_arena_room(&open->view.storage, count, sizeof *open->series);
    if (!open->series)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++) {
        open->series[at].group = PFW_NO_ID;
        if (!takes(plan, &open->view.series[at]))
            continue;
        open->series[at] = place_series(plan, &open->view.series[at], adds ? &met : NULL);
        if (adds && open->series[at].group == PFW_NO_ID)
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static pfw_status list_extents(pfw_sweep_plan *plan, pfw_error *error)
{
    const pfw_run *run = plan->sweep->run;
    const pfw_derived_demand *demand = plan->sweep->demand;
    uint64_t chunks = 0;
    size_t demanded = 0;

    PFW_TRY(pfw_run_load_all(run, error));
    for (size_t trace = 0; trace < run->index.traces.count; trace++) {
        const pfw_trace_record *record = pfw_run_record(run, trace);

        for (size_t at = 0; at < record->extent_count; chunks += record->extents[at++].chunks) {
            const pfw_extent *extent = &record->extents[at];
            pfw_sweep_extent swept = {{trace, extent}, chunks, .lock = PTHREAD_MUTEX_INITIALIZER};

            swept.is_demanded = demand && demanded < demand->extent_count &&
                                demand->extents[demanded].extent == extent;
            demanded += swept.is_demanded;
            if (extent->events && !PFW_PUSH(plan->extents, swept))
                return pfw_fail_memory(error);
        }
    }
    return PFW_OK;
}

/* Whether the rule takes a series does not matter here: it may need its parent's values. */
static pfw_status add_demanded_processes(void *context, const pfw_task *task, pfw_error *error)
{
    pfw_sweep_plan *plan = ((listing *)context)->plan;
    pfw_chunk_reader *reader = &((listing *)context)->listers[task->worker].reader;
    const pfw_sweep_extent *extent = &plan->extents.items[task->item];
    new_processes met = {0};
    pfw_extent_view view;

    if (!extent->is_demanded)
        return PFW_OK;

    pfw_status status = pfw_extent_view_open(&view, &plan->source->context, extent->place.trace,
                                             extent->place.extent, extent->first_chunk, error);
    for (size_t at = 0; status == PFW_OK && at < view.head.series.count; at++) {
        if (pfw_chunk_reader_may_pass(reader, &view, at, plan->sweep->demand->filter) &&
            place_series(plan, &view.series[at], &met).group == PFW_NO_ID)
            status = pfw_fail_memory(error);
    }
    pfw_extent_view_close(&view);
    return status;
}

static pfw_status list_series(lister *self, const pfw_sweep *sweep, const pfw_swept_series *swept,
                              pfw_error *error)
{
    pfw_stored_series stored;
    pfw_status status;

    self->series.count = 0;
    while ((status = pfw_chunk_reader_next(&self->reader, &stored, error)) == PFW_OK) {
        pfw_open_series series;

        if (swept[stored.series].group == PFW_NO_ID)
            continue;
        PFW_TRY(pfw_chunk_reader_decode(&self->reader, &stored, &series, error));
        if (pfw_sweep_takes_part(sweep, &series.part) &&
            !PFW_PUSH(self->series, (listed_series){swept[stored.series].group, stored.rows,
                                                    series.summary.entry.ts}))
            return pfw_fail_memory(error);
    }
    return status == PFW_END ? PFW_OK : status;
}

static int largest_of_group_first(const void *left, const void *right)
{
    const listed_series *a = left;
    const listed_series *b = right;

    return a->group != b->group ? PFW_COMPARE(a->group, b->group) : PFW_COMPARE(b->rows, a->rows);
}

/* A series is early if it starts more than a chunk's time before the group's largest. */
static bool add_reads(lister *self, const listed_series *series, size_t count, pfw_sweep_read model)
{
    int64_t usual_ns = series->starts.least - (series->starts.most - series->starts.least);
    pfw_bounds firsts[2] = {PFW_NO_BOUNDS, PFW_NO_BOUNDS};

    for (size_t at = 0; at < count; at++) {
        int64_t first_ns = series[at].starts.least;

        pfw_bounds_add(&firsts[first_ns >= usual_ns], (pfw_bounds){first_ns, first_ns});
    }

    model.group = series->group;
    for (size_t at = 0; at < PFW_COUNT_OF(firsts); at++) {
        model.firsts = firsts[at];
        if (model.firsts.least <= model.firsts.most && !PFW_PUSH(self->reads, model))
            return false;
    }
    return true;
}

static pfw_status list_chunk(lister *self, const pfw_sweep *sweep, const pfw_task *task,
                             pfw_sweep_extent *extent, uint32_t chunk, pfw_error *error)
{
    pfw_sweep_read model = {.extent = (uint32_t)task->item, .chunk = chunk};

    PFW_TRY(pfw_chunk_reader_seek(&self->reader, task, &extent->open->view, chunk, error));
    PFW_TRY(list_series(self, sweep, extent->open->series, error));

    listed_series *series = self->series.items;
    size_t count = self->series.count;

    extent->parts_left += count;
    if (count)
        qsort(series, count, sizeof *series, largest_of_group_first);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && series[end].group == series[first].group)
            end++;
        if (!add_reads(self, series + first, end - first, model))
            return pfw_fail_memory(error);
    }
    return PFW_OK;
}

static bool may_have_processes(pfw_sweep_plan *plan, const pfw_extent *extent)
{
    if (!plan->sweep->demand || plan->pids.least == PFW_MISSING ||
        (extent->pid.least <= plan->pids.most && extent->pid.most >= plan->pids.least))
        return true;

    pthread_mutex_lock(&plan->lock);
    plan->sweep->is_whole = false;
    pthread_mutex_unlock(&plan->lock);
    return false;
}

static pfw_status list_reads(void *context, const pfw_task *task, pfw_error *error)
{
    pfw_sweep_plan *plan = ((listing *)context)->plan;
    lister *self = &((listing *)context)->listers[task->worker];
    pfw_sweep_extent *extent = &plan->extents.items[task->item];
    pfw_bounds time_ns =
        pfw_run_shift_bounds(plan->sweep->run, extent->place.trace, extent->place.trace + 1,
                             extent->place.extent->time_ns);
    bool has_room = true;

    if (!is_in_time(plan->sweep, time_ns, PFW_SECOND_NS) ||
        !may_have_processes(plan, extent->place.extent))
        return PFW_OK;
    self->reads.count = 0;
    PFW_TRY(pfw_sweep_extent_open(plan, extent, error));
    for (uint32_t chunk = 0; chunk < extent->place.extent->chunks; chunk++)
        PFW_TRY(list_chunk(self, plan->sweep, task, extent, chunk, error));
    pfw_sweep_extent_close(extent);

    pthread_mutex_lock(&plan->lock);
    for (size_t at = 0; has_room && at < self->reads.count; at++)
        has_room = PFW_PUSH(plan->reads, self->reads.items[at]);
    pthread_mutex_unlock(&plan->lock);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

/* A task is a group; or a rank, if some of its series follow it. */
static bool assign_tasks(pfw_sweep_plan *plan)
{
    const struct pfw_swept_process *processes = plan->processes.items;
    uint32_t ranks = (uint32_t)plan->rank_ids.keys.count;
    bool *is_followed = calloc(ranks, sizeof *is_followed);

    if (!is_followed)
        return false;
    for (size_t at = 0; at < plan->processes.count; at++)
        is_followed[processes[at].rank] |= processes[at].follows_rank;
    for (size_t at = 0; at < plan->reads.count; at++) {
        pfw_sweep_read *read = &plan->reads.items[at];
        struct pfw_swept_process process = processes[read->group];

        read->task = is_followed[process.rank] ? process.rank : ranks + read->group;
        read->follows_rank = process.follows_rank;
    }
    free(is_followed);
    return true;
}

static int in_order_of_reading(const void *left, const void *right)
{
    const pfw_sweep_read *a = left;
    const pfw_sweep_read *b = right;

    if (a->task != b->task)
        return PFW_COMPARE(a->task, b->task);
    if (a->follows_rank != b->follows_rank)
        return PFW_COMPARE(a->follows_rank, b->follows_rank);
    return a->group != b->group ? PFW_COMPARE(a->group, b->group)
                                : PFW_COMPARE(a->firsts.least, b->firsts.least);
}

static int longest_first(const void *left, const void *right)
{
    const pfw_bounds *a = left;
    const pfw_bounds *b = right;

    return a->most - a->least != b->most - b->least
               ? PFW_COMPARE(b->most - b->least, a->most - a->least)
               : PFW_COMPARE(a->least, b->least);
}

static pfw_status order_reads(pfw_sweep_plan *plan, pfw_error *error)
{
    pfw_sweep_read *reads = plan->reads.items;
    int64_t count = (int64_t)plan->reads.count;

    if (!count)
        return PFW_OK;
    if (!assign_tasks(plan))
        return pfw_fail_memory(error);
    qsort(reads, plan->reads.count, sizeof *reads, in_order_of_reading);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && reads[end].task == reads[first].task)
            end++;
        if (!PFW_PUSH(plan->tasks, (pfw_bounds){first, end - 1}))
            return pfw_fail_memory(error);
    }
    qsort(plan->tasks.items, plan->tasks.count, sizeof(pfw_bounds), longest_first);
    return PFW_OK;
}

/* What a series that follows its rank depends on may lie in any process, at any time. */
static void widen_for_followers(pfw_sweep_plan *plan)
{
    for (size_t at = 0; at < plan->processes.count; at++) {
        if (plan->processes.items[at].follows_rank) {
            plan->sweep->demand = NULL;
            plan->sweep->time_ns = NULL;
        }
    }
}

pfw_status pfw_sweep_plan_make(pfw_sweep_plan *plan, pfw_error *error)
{
    unsigned threads = plan->sweep->run->options.threads;

    pthread_mutex_init(&plan->lock, NULL);
    plan->pids = PFW_NO_BOUNDS;
    plan->sweep->is_whole = true;
    PFW_TRY(list_extents(plan, error));

    listing shared = {plan, calloc(threads, sizeof(lister))};
    pfw_status status = shared.listers ? PFW_OK : pfw_fail_memory(error);

    if (status == PFW_OK && plan->sweep->demand)
        status = pfw_parallel(threads, plan->extents.count, add_demanded_processes, &shared, error);
    widen_for_followers(plan);
    if (status == PFW_OK)
        status = pfw_parallel(threads, plan->extents.count, list_reads, &shared, error);

    for (unsigned worker = 0; shared.listers && worker < threads; worker++) {
        pfw_chunk_reader_free(&shared.listers[worker].reader);
        free(shared.listers[worker].series.items);
        free(shared.listers[worker].reads.items);
    }
    free(shared.listers);
    return status == PFW_OK ? order_reads(plan, error) : status;
}
