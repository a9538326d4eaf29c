#include "report/budget/threads.h"

#include "exec/aggregate/time_axis.h"
#include "exec/sensitivity.h"
#include "report/budget/candidates.h"
#include "report/clip.h"

#define TIME_FIELDS                                                                                \
    (PFW_FIELD_BIT(PFW_FIELD_TS) | PFW_FIELD_BIT(PFW_FIELD_START) | PFW_FIELD_BIT(PFW_FIELD_END) | \
     PFW_FIELD_BIT(PFW_FIELD_INNERMOST))

typedef struct {
    pfw_reporter *reporter;
    pfw_main_threads *found;
    bool selects_time;
    pfw_candidates threads;
    pfw_dictionary working; /* the keys of the rows whose GPU has selected work */
} thread_search;

/* The interval of an aggregated row may begin before its process does, and end after it. */
static pfw_interval span_of(const pfw_thread_times *times, int64_t row_ns)
{
    pfw_bounds single = times->single_ns;
    pfw_bounds rows = times->aggregated_ns;

    if (single.least < single.most || rows.least > rows.most)
        return (pfw_interval){.begin_ns = single.least, .end_ns = PFW_MAX(single.most, rows.most)};
    return (pfw_interval){.begin_ns = single.least == single.most ? single.least : rows.least,
                          .end_ns = PFW_MIN(rows.most, INT64_MAX - row_ns) + row_ns};
}

static bool leads_process(const pfw_candidate *thread)
{
    return thread->thread.cells[PFW_THREAD_TID] == thread->thread.cells[PFW_THREAD_PID];
}

static bool is_more_likely(const pfw_candidate *one, const pfw_candidate *other)
{
    if (!other || one->loop_ns != other->loop_ns)
        return !other || one->loop_ns > other->loop_ns;
    if (leads_process(one) != leads_process(other))
        return leads_process(one);
    return one->whole.single_ns.least < other->whole.single_ns.least;
}

typedef struct {
    pfw_cell run_dir;
    pfw_cell owner;
} row_key;

static row_key key_of(const pfw_main_threads *threads, const pfw_cell *cells)
{
    pfw_cell rank = threads->mixes_jobs ? PFW_MISSING : cells[PFW_THREAD_RANK];

    return (row_key){cells[PFW_THREAD_RUN_DIR], pfw_rank_key(rank, cells[PFW_THREAD_PROCESS])};
}

uint32_t pfw_main_threads_row(const pfw_main_threads *threads, pfw_cell run_dir, pfw_cell rank,
                              pfw_cell process)
{
    row_key key = key_of(threads, (pfw_cell[]){run_dir, process, rank});

    return pfw_dictionary_find(&threads->keys, PFW_BYTES_OF_VALUE(key));
}

uint32_t pfw_main_threads_row_of(const pfw_main_threads *threads, const pfw_run *run,
                                 const pfw_resolved_series *series)
{
    const pfw_cell *cells = series->cells;
    pfw_role role = threads->gpus.list.count
                        ? pfw_run_classify(run, cells[PFW_FIELD_CAT], cells[PFW_FIELD_NAME]).role
                        : PFW_ROLE_NONE;
    const pfw_gpu *gpu =
        PFW_ROLES_OF_GPU & 1U << role ? pfw_gpu_of_series(&threads->gpus, series) : NULL;
    uint32_t row = pfw_main_threads_row(threads, cells[PFW_FIELD_RUN_DIR], cells[PFW_FIELD_RANK],
                                        gpu ? gpu->process : cells[PFW_FIELD_PROCESS]);

    return row != PFW_NO_ID && role == PFW_ROLE_OPERATOR && threads->rows.items[row].has_gpu
               ? PFW_NO_ID
               : row;
}

static pfw_track track_of_all(const pfw_candidate *first, const pfw_candidate *end)
{
    pfw_track track = {first->thread, .has_all_threads = true};
    pfw_bounds times_ns = PFW_NO_BOUNDS;

    for (const pfw_candidate *thread = first; thread < end; thread++) {
        pfw_bounds_add(&times_ns, thread->selected.single_ns);
        track.events += thread->selected.events;
    }
    if (track.events)
        track.span = (pfw_interval){.begin_ns = times_ns.least, .end_ns = times_ns.most};
    return track;
}

/* Chooses among the threads of one rank. False if memory is short. */
static bool add_row(thread_search *search, const pfw_candidate *first, const pfw_candidate *end)
{
    pfw_main_threads *found = search->found;
    const pfw_candidate *best = NULL;
    const pfw_candidate *chosen = NULL;

    for (const pfw_candidate *thread = first; thread < end; thread++) {
        if (is_more_likely(thread, best))
            best = thread;
        if (thread->is_selected && is_more_likely(thread, chosen))
            chosen = thread;
    }

    row_key key = key_of(found, first->thread.cells);

    if (!chosen && pfw_dictionary_find(&search->working, PFW_BYTES_OF_VALUE(key)) != PFW_NO_ID)
        chosen = best;
    if (!chosen)
        return true;

    uint32_t id = pfw_dictionary_add(&found->keys, PFW_BYTES_OF_VALUE(key));
    pfw_thread_times times = search->selects_time ? chosen->selected : chosen->whole;

    times.single_ns.most = PFW_MIN(times.single_ns.most, chosen->next_start_ns);

    pfw_interval span = span_of(&times, pfw_run_describe(search->reporter->run)->interval_ns);
    pfw_main_thread row = {{chosen->thread, false, span, chosen->selected.events},
                           track_of_all(first, end),
                           .job = PFW_MISSING,
                           .has_loop = chosen->loop_ns > 0,
                           .stands_in = chosen != best && !chosen->loop_ns};

    return id != PFW_NO_ID && (id < found->rows.count || PFW_PUSH(found->rows, row));
}

static bool add_rows(thread_search *search)
{
    const pfw_candidate *threads = search->threads.items;

    for (size_t first = 0, end = 0; first < search->threads.count; first = end) {
        row_key key = key_of(search->found, threads[first].thread.cells);

        for (; end < search->threads.count; end++) {
            row_key next = key_of(search->found, threads[end].thread.cells);

            if (next.run_dir != key.run_dir || next.owner != key.owner)
                break;
        }
        if (!add_row(search, threads + first, threads + end))
            return false;
    }
    return true;
}

static bool list_working_gpus(thread_search *search)
{
    const pfw_gpus *gpus = &search->found->gpus;

    for (size_t at = 0; at < gpus->list.count; at++) {
        const pfw_gpu *gpu = &gpus->list.items[at];
        row_key key = key_of(search->found, (pfw_cell[]){gpu->run_dir, gpu->process, gpu->rank});

        if (gpu->events &&
            pfw_dictionary_add(&search->working, PFW_BYTES_OF_VALUE(key)) == PFW_NO_ID)
            return false;
    }
    return true;
}

static void add_to_track(pfw_track *track, pfw_bounds times_ns, uint64_t events)
{
    if (track->events || track->span.begin_ns < track->span.end_ns)
        pfw_bounds_add(&times_ns, (pfw_bounds){track->span.begin_ns, track->span.end_ns});
    if (times_ns.least <= times_ns.most)
        track->span = (pfw_interval){.begin_ns = times_ns.least, .end_ns = times_ns.most};
    track->events += events;
}

/* A GPU lags, so it may still work after the main thread's last event. */
static void add_gpus(pfw_main_threads *found, bool selects_time)
{
    for (size_t at = 0; at < found->gpus.list.count; at++) {
        const pfw_gpu *gpu = &found->gpus.list.items[at];
        uint32_t id = pfw_main_threads_row(found, gpu->run_dir, gpu->rank, gpu->process);

        if (id == PFW_NO_ID)
            continue;

        pfw_main_thread *row = &found->rows.items[id];

        row->has_gpu = true;
        add_to_track(&row->track, selects_time ? gpu->times_ns : gpu->life_ns, gpu->events);
        add_to_track(&row->rank, gpu->times_ns, gpu->events);
    }
}

/* A rank counts for more than a process with a loop, and that for more than any other. */
static int standing_of(const pfw_main_thread *row)
{
    return row->track.thread.cells[PFW_THREAD_RANK] != PFW_MISSING ? 2 : row->has_loop;
}

static pfw_status number_jobs(pfw_main_threads *found, pfw_reporter *reporter, pfw_error *error)
{
    pfw_main_thread *rows = found->rows.items;
    bool by_folder = false;

    if (found->rows.count && rows[0].track.thread.cells[PFW_THREAD_RUN_DIR] !=
                                 rows[found->rows.count - 1].track.thread.cells[PFW_THREAD_RUN_DIR])
        PFW_TRY(pfw_reporter_folders_are_jobs(reporter, &by_folder, error));

    for (size_t first = 0, end = 0; first < found->rows.count; first = end) {
        pfw_cell folder = rows[first].track.thread.cells[PFW_THREAD_RUN_DIR];
        int highest = 0;

        for (; end < found->rows.count &&
               (!by_folder || rows[end].track.thread.cells[PFW_THREAD_RUN_DIR] == folder);
             end++)
            highest = PFW_MAX(highest, standing_of(&rows[end]));
        for (size_t row = first; row < end; row++)
            if (standing_of(&rows[row]) == highest)
                rows[row].job = (pfw_cell)found->job_count;
        found->job_count++;
    }
    return PFW_OK;
}

static pfw_status read_selection(pfw_main_threads *threads, pfw_reporter *reporter,
                                 pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, NULL);

    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});

    pfw_status status = pfw_plan_check(plan, error);

    if (status == PFW_OK)
        threads->tested = pfw_plan_fields(plan);
    if (status == PFW_OK && pfw_plan_sensitivity(plan) & 1U << PFW_PROBLEM_SEVERAL_JOBS)
        threads->mixes_jobs = pfw_folder_has_several_jobs(reporter->run);
    pfw_plan_close(plan);
    return status;
}

static pfw_status search_threads(thread_search *search, pfw_error *error)
{
    const pfw_selection *selection = search->reporter->options->selection;

    if (pfw_selection_counters(selection))
        return PFW_OK;
    PFW_TRY(pfw_gpus_find(&search->found->gpus, search->reporter, error));
    PFW_TRY(pfw_candidates_find(search->reporter, &search->found->gpus, search->selects_time,
                                &search->threads, error));
    if (!list_working_gpus(search) || !add_rows(search) ||
        !pfw_gpus_drop_pauses(&search->found->gpus, &search->found->windows))
        return pfw_fail_memory(error);
    add_gpus(search->found, search->selects_time);
    return PFW_OK;
}

pfw_status pfw_main_threads_find(pfw_main_threads *threads, pfw_reporter *reporter,
                                 pfw_error *error)
{
    pfw_time_axis axis;
    bool has_room =
        pfw_time_axis_start(&axis, pfw_run_describe(reporter->run), reporter->options->selection);

    threads->windows = axis.windows;
    if (!has_room)
        return pfw_fail_memory(error);
    PFW_TRY(read_selection(threads, reporter, error));

    /* A process's profiles follow each other, so to choose among them is to choose a time. */
    bool tests_time =
        threads->tested & TIME_FIELDS ||
        (threads->tested & PFW_FIELD_BIT(PFW_FIELD_TRACE) && pfw_selects_profile(reporter));
    thread_search search = {reporter, threads,
                            .selects_time = pfw_time_axis_is_whole(&axis) && tests_time};
    pfw_status status = search_threads(&search, error);

    pfw_dictionary_free(&search.working);
    free(search.threads.items);
    return status == PFW_OK && !threads->mixes_jobs ? number_jobs(threads, reporter, error)
                                                    : status;
}

void pfw_main_threads_free(pfw_main_threads *threads)
{
    free(threads->rows.items);
    free(threads->windows.items);
    pfw_dictionary_free(&threads->keys);
    pfw_gpus_free(&threads->gpus);
}
