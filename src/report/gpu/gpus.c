#include "report/gpu/gpus.h"

#include "model/run.h"

/* The columns of both questions: of the whole run, and of the selected work. */
enum {
    TRACE,
    RANK,
    PROCESS,
    RUN_DIR,
    HOST,
    KIND,
    CAT,
    COUNT,
    FIRST_START,
    LAST_END
};

/* A process in one trace. */
typedef struct pfw_gpu_source {
    pfw_cell cells[KIND];
    const pfw_gpu_fields *fields; /* NULL unless it has GPU work */
    pfw_bounds work_ns;
    pfw_bounds life_ns; /* of its work and its calls */
    bool is_marked;
    pfw_wide calls; /* that are neither work nor marks */
    pfw_cell owner;
    uint32_t gpu;
} source;

/* The source that stands for each of some keys. */
typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(const source *) best;
} leaders;

static uint32_t find_cells(const pfw_dictionary *known, pfw_cell first, pfw_cell second,
                           pfw_cell third)
{
    const pfw_cell key[] = {first, second, third};

    return pfw_dictionary_find(known, PFW_BYTES_OF_VALUE(key));
}

const pfw_gpu *pfw_gpu_of(const pfw_gpus *gpus, pfw_cell trace, pfw_cell rank, pfw_cell process)
{
    uint32_t id = find_cells(&gpus->sources, trace, rank, process);

    return id == PFW_NO_ID || gpus->by_source.items[id].gpu == PFW_NO_ID
               ? NULL
               : &gpus->list.items[gpus->by_source.items[id].gpu];
}

bool pfw_is_device_thread(const pfw_gpus *gpus, const pfw_thread *thread, pfw_cell *owner)
{
    uint32_t id = find_cells(&gpus->devices, thread->cells[PFW_THREAD_RUN_DIR],
                             thread->cells[PFW_THREAD_RANK], thread->cells[PFW_THREAD_PROCESS]);

    if (id != PFW_NO_ID && owner)
        *owner = gpus->owners.items[id];
    return id != PFW_NO_ID;
}

/* That an aggregated row has no end leaves no call out of the report. */
static pfw_status ask(pfw_reporter *reporter, pfw_plan *plan, const pfw_expression *test,
                      pfw_table **answer, pfw_error *error)
{
    const pfw_stage stage = {.group_by = "trace,rank,process,run_dir,host,kind,cat",
                             .aggregates = "count,min:ts,max:end",
                             .sort = "run_dir,rank,trace,process"};
    uint64_t left_out = reporter->left_out;

    if (test)
        pfw_plan_filter(plan, test);

    pfw_status status = pfw_reporter_ask(reporter, PFW_STAGES(plan, stage), answer, error);

    reporter->left_out = left_out;
    return status;
}

static pfw_bounds bounds_at(const pfw_table *table, size_t row)
{
    pfw_cell first_ns = pfw_cell_at(table, FIRST_START, row);

    return (pfw_bounds){first_ns, PFW_MAX(first_ns, pfw_cell_at(table, LAST_END, row))};
}

/* False if memory is short. */
static bool add_to_source(pfw_gpus *gpus, pfw_reporter *reporter, const pfw_table *all, size_t row)
{
    source fresh = {.work_ns = PFW_NO_BOUNDS, .life_ns = PFW_NO_BOUNDS};

    for (size_t at = 0; at < KIND; at++)
        fresh.cells[at] = pfw_cell_at(all, at, row);

    uint32_t id = pfw_number_cells(&gpus->sources, fresh.cells, RUN_DIR);

    if (id == PFW_NO_ID || (id == gpus->by_source.count && !PFW_PUSH(gpus->by_source, fresh)))
        return false;
    if (pfw_cell_is(all->texts, pfw_cell_at(all, KIND, row), "instant"))
        return true;

    source *own = &gpus->by_source.items[id];
    pfw_cell cell = pfw_cell_at(all, CAT, row);
    pfw_bytes cat = pfw_cell_is_text(cell) ? pfw_texts_get(all->texts, cell) : PFW_LITERAL("");

    if (pfw_is_profiler_mark(cat)) {
        own->is_marked = true;
        return true;
    }
    pfw_bounds_add(&own->life_ns, bounds_at(all, row));
    if (pfw_gpu_part_of(cat) == PFW_GPU_WORK && !reporter->run->has_own_kernels) {
        own->fields = pfw_gpu_fields_of(cat);
        pfw_bounds_add(&own->work_ns, bounds_at(all, row));
    } else {
        own->calls += pfw_reporter_wide(reporter, pfw_cell_at(all, COUNT, row));
    }
    return true;
}

/* The process with most calls leads; where none has any, a device stands for the missing one. */
static bool offer(leaders *known, const pfw_cell *key, size_t count, const source *offered)
{
    uint32_t id = pfw_number_cells(&known->keys, key, count);

    if (id == PFW_NO_ID || (id == known->best.count && !PFW_PUSH(known->best, offered)))
        return false;

    const source *best = known->best.items[id];

    if (offered->calls > best->calls || (!best->calls && !best->fields && offered->fields))
        known->best.items[id] = offered;
    return true;
}

static const source *leader_of(const leaders *known, const pfw_cell *key, size_t count)
{
    uint32_t id =
        pfw_dictionary_find(&known->keys, (pfw_bytes){(const char *)key, count * sizeof *key});

    return id < known->best.count ? known->best.items[id] : NULL;
}

/* A profile is one trace, unless an export has split it. Then the rank tells. */
static bool find_owners(pfw_gpus *gpus)
{
    source *end = gpus->by_source.items + gpus->by_source.count;
    leaders leading = {0};
    pfw_dictionary profiles = {0};
    bool has_room = true;

    for (const source *at = gpus->by_source.items; has_room && at < end; at++) {
        const pfw_cell rank[] = {at->cells[RUN_DIR], at->cells[RANK], at->cells[HOST]};

        has_room = offer(&leading, at->cells, PROCESS, at) &&
                   offer(&leading, rank, PFW_COUNT_OF(rank), at) &&
                   (!(at->fields || at->is_marked) ||
                    pfw_number_cells(&profiles, at->cells, 1) != PFW_NO_ID);
    }
    for (source *at = gpus->by_source.items; has_room && at < end; at++) {
        const pfw_cell rank[] = {at->cells[RUN_DIR], at->cells[RANK], at->cells[HOST]};
        const source *owner = leader_of(&leading, at->cells, PROCESS);

        if (at->calls ||
            pfw_dictionary_find(&profiles, PFW_BYTES_OF_VALUE(at->cells[TRACE])) == PFW_NO_ID)
            owner = at;
        else if (!owner->calls)
            owner = leader_of(&leading, rank, PFW_COUNT_OF(rank));
        at->owner = owner->cells[PROCESS];
    }
    pfw_dictionary_free(&profiles);
    pfw_dictionary_free(&leading.keys);
    free((void *)leading.best.items);
    return has_room;
}

static bool add_device(pfw_gpus *gpus, const source *device)
{
    const pfw_cell key[] = {device->cells[RUN_DIR], device->cells[RANK], device->cells[PROCESS]};
    uint32_t id = pfw_number_cells(&gpus->devices, key, PFW_COUNT_OF(key));

    return id != PFW_NO_ID && (id < gpus->owners.count || PFW_PUSH(gpus->owners, device->owner));
}

static bool add_gpu(pfw_gpus *gpus, pfw_dictionary *known, const source *work)
{
    const pfw_cell key[] = {work->cells[RUN_DIR], work->cells[RANK], work->owner};
    uint32_t id = pfw_number_cells(known, key, PFW_COUNT_OF(key));
    pfw_gpu fresh = {key[0],
                     key[1],
                     key[2],
                     work->fields,
                     .life_ns = PFW_NO_BOUNDS,
                     .times_ns = PFW_NO_BOUNDS,
                     .unclipped_ns = PFW_NO_BOUNDS};

    if (id == PFW_NO_ID || (id == gpus->list.count && !PFW_PUSH(gpus->list, fresh)))
        return false;
    pfw_bounds_add(&gpus->list.items[id].life_ns, work->work_ns);
    return true;
}

static bool list_gpus(pfw_gpus *gpus)
{
    source *end = gpus->by_source.items + gpus->by_source.count;
    pfw_dictionary known = {0};
    bool has_room = true;

    for (const source *at = gpus->by_source.items; has_room && at < end; at++)
        has_room = (at->owner == at->cells[PROCESS] || add_device(gpus, at)) &&
                   (!at->fields || add_gpu(gpus, &known, at));
    for (source *at = gpus->by_source.items; has_room && at < end; at++)
        at->gpu = find_cells(&known, at->cells[RUN_DIR], at->cells[RANK], at->owner);
    pfw_dictionary_free(&known);
    return has_room;
}

/* Only a run in which every trace has a process that is not the job's is known to be of profiles.
 */
static bool find_pauses(pfw_gpus *gpus)
{
    const source *sources = gpus->by_source.items;
    pfw_intervals recorded = {0};
    bool are_profiles = true;
    bool has_room = true;

    for (size_t first = 0, end = 0; has_room && first < gpus->by_source.count; first = end) {
        pfw_bounds life_ns = PFW_NO_BOUNDS;
        bool is_profile = false;

        for (; end < gpus->by_source.count &&
               sources[end].cells[TRACE] == sources[first].cells[TRACE];
             end++) {
            pfw_bounds_add(&life_ns, sources[end].life_ns);
            is_profile |= sources[end].owner != sources[end].cells[PROCESS];
        }
        are_profiles &= is_profile;
        has_room = pfw_intervals_add(&recorded, life_ns.least, life_ns.most);
    }
    has_room = has_room && pfw_intervals_unite(&recorded, 1);
    for (size_t at = 1; has_room && are_profiles && at < recorded.count; at++)
        has_room = pfw_intervals_add(&gpus->pauses, recorded.items[at - 1].end_ns,
                                     recorded.items[at].begin_ns);
    free(recorded.items);
    return has_room;
}

bool pfw_gpus_drop_pauses(const pfw_gpus *gpus, pfw_intervals *windows)
{
    pfw_intervals all = *windows;

    *windows = (pfw_intervals){0};

    bool has_room = pfw_intervals_subtract(&all, &gpus->pauses, windows);

    free(all.items);
    return has_room;
}

static pfw_gpu *gpu_at(const pfw_gpus *gpus, const pfw_table *work, size_t row)
{
    return (pfw_gpu *)pfw_gpu_of(gpus, pfw_cell_at(work, TRACE, row), pfw_cell_at(work, RANK, row),
                                 pfw_cell_at(work, PROCESS, row));
}

static void add_selected(pfw_gpus *gpus, pfw_reporter *reporter, const pfw_table *work)
{
    for (size_t row = 0; row < work->row_count; row++) {
        pfw_gpu *gpu = gpu_at(gpus, work, row);

        if (!gpu)
            continue;
        gpu->is_aggregated |= pfw_cell_is(work->texts, pfw_cell_at(work, KIND, row), "aggregated");
        if (pfw_cell_at(work, LAST_END, row) == PFW_MISSING)
            continue;
        gpu->events += (uint64_t)pfw_reporter_wide(reporter, pfw_cell_at(work, COUNT, row));
        pfw_bounds_add(&gpu->times_ns, bounds_at(work, row));
    }
}

/* The rows of one trace follow each other. False if memory is short. */
static bool add_recorded(pfw_gpus *gpus, pfw_reporter *reporter, const pfw_table *work, size_t row,
                         pfw_cell *last_traces)
{
    pfw_gpu *gpu = gpu_at(gpus, work, row);
    pfw_cell trace = pfw_cell_at(work, TRACE, row);
    pfw_interval time = {.begin_ns = pfw_cell_at(work, FIRST_START, row),
                         .end_ns = pfw_cell_at(work, LAST_END, row)};

    if (!gpu || time.end_ns == PFW_MISSING)
        return true;

    size_t place = (size_t)(gpu - gpus->list.items);

    gpu->unclipped_events += (uint64_t)pfw_reporter_wide(reporter, pfw_cell_at(work, COUNT, row));
    pfw_bounds_add(&gpu->unclipped_ns, bounds_at(work, row));

    /* DFTracer's files are parts of one recording. */
    if (gpu->recorded.count &&
        (last_traces[place] == trace || pfw_cell_at(work, PROCESS, row) == gpu->process)) {
        pfw_interval last = gpu->recorded.items[--gpu->recorded.count];

        time.begin_ns = PFW_MIN(time.begin_ns, last.begin_ns);
        time.end_ns = PFW_MAX(time.end_ns, last.end_ns);
    }
    last_traces[place] = trace;
    return PFW_PUSH(gpu->recorded, time);
}

/* Work outside the windows may have names that the totals lack, so all its categories are tested.
 */
static const pfw_expression *test_categories(pfw_reporter *reporter, const pfw_table *all)
{
    pfw_bytes *cats = pfw_arena_room(&reporter->scratch, all->row_count + 1, sizeof *cats);
    size_t count = 0;

    reporter->failed |= !cats;
    for (size_t row = 0; cats && row < all->row_count; row++)
        if (pfw_gpu_part_of_cell(all->texts, pfw_cell_at(all, CAT, row)) == PFW_GPU_WORK)
            cats[count++] = pfw_texts_get(all->texts, pfw_cell_at(all, CAT, row));
    return pfw_reporter_keep_span(reporter, pfw_expr_in(&reporter->tests, "cat", cats, count));
}

static pfw_status find_work(pfw_gpus *gpus, pfw_reporter *reporter, const pfw_table *all,
                            pfw_error *error)
{
    pfw_cell *last_traces = pfw_arena_array(&reporter->scratch, gpus->list.count, sizeof(pfw_cell));
    bool has_room = last_traces;
    pfw_table *work;

    PFW_TRY(ask(reporter, pfw_reporter_plan(reporter, NULL), pfw_gpu_work_test(reporter), &work,
                error));
    add_selected(gpus, reporter, work);
    if (pfw_selects_windows(reporter))
        PFW_TRY(ask(reporter, pfw_plan_without_windows(reporter), test_categories(reporter, all),
                    &work, error));
    for (size_t row = 0; has_room && row < work->row_count; row++)
        has_room = add_recorded(gpus, reporter, work, row, last_traces);
    for (size_t at = 0; has_room && at < gpus->list.count; at++)
        has_room = pfw_intervals_unite(&gpus->list.items[at].recorded, 1);
    return has_room ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_gpus_find(pfw_gpus *gpus, pfw_reporter *reporter, pfw_error *error)
{
    pfw_table *all;

    if (!pfw_selects_profile(reporter) && !(reporter->roles & (PFW_ROLES_OF_GPU | PFW_ROLE(MARK))))
        return PFW_OK;
    PFW_TRY(
        ask(reporter, pfw_plan_open(NULL), pfw_reporter_keep_span(reporter, NULL), &all, error));
    for (size_t row = 0; row < all->row_count; row++)
        if (!add_to_source(gpus, reporter, all, row))
            return pfw_fail_memory(error);
    if (!find_owners(gpus) || !list_gpus(gpus) || !find_pauses(gpus))
        return pfw_fail_memory(error);
    return gpus->list.count ? find_work(gpus, reporter, all, error) : PFW_OK;
}

void pfw_gpus_free(pfw_gpus *gpus)
{
    for (size_t at = 0; at < gpus->list.count; at++)
        free(gpus->list.items[at].recorded.items);
    free(gpus->list.items);
    free(gpus->by_source.items);
    free(gpus->owners.items);
    free(gpus->pauses.items);
    pfw_dictionary_free(&gpus->sources);
    pfw_dictionary_free(&gpus->devices);
}
