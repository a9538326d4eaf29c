#include "report/diagnose/jobs.h"

#include <math.h>

#include "base/clock.h"
#include "exec/aggregate/time_axis.h"
#include "exec/threads.h"
#include "expr/selection.h"
#include "model/run.h"
#include "report/clip.h"
#include "report/diagnose/job_budget.h"
#include "report/diagnose/question.h"

/* As long a pause as makes the index count two jobs. */
#define PAUSE_NS PFW_SECOND_NS

/* The index calls an event stray from a day away. One that is alone is so already if it lies this
 * many times the job's length away, and further than any start-up takes. */
#define STRAY_LENGTHS 10
#define STRAY_NS (60.0 * PFW_SECOND_NS)

/* Ranks that spend less of the wall time in communication do not wait for each other there. */
#define SYNCHRONISED_SHARE (PFW_LEAST_SHARE / 2)

#define LOOP_ROLES (PFW_ROLES_OF_COMPUTE | PFW_ROLE(WAIT) | PFW_ROLE(STEP))
#define LIFE "first=min(ts),last_start=max(ts),last_end=max(end)"

static pfw_interval life_at(const pfw_table *table, size_t row)
{
    return (pfw_interval){.begin_ns = pfw_answer_cell(table, "first", row),
                          .end_ns = PFW_MAX(pfw_answer_cell(table, "last_start", row),
                                            pfw_answer_cell(table, "last_end", row))};
}

/* The start of the second event from one end if the first is stray, and else that of the first. */
static int64_t trim_end(pfw_job *job, const char *order, pfw_interval whole)
{
    const pfw_table *two =
        PFW_ASK(job, {.where = "has(ts)", .sort = order, PFW_FIRST(2), .fields = "ts,cat"});
    double gap_ns =
        fabs(pfw_answer_number(job, two, "ts", 0) - pfw_answer_number(job, two, "ts", 1));
    double rest_ns = (double)whole.end_ns - (double)whole.begin_ns - gap_ns;
    bool is_stray = two->row_count == 2 && gap_ns > STRAY_NS && gap_ns > STRAY_LENGTHS * rest_ns &&
                    !pfw_cell_is(two->texts, pfw_answer_cell(two, "cat", 0), "dftracer");

    return pfw_answer_cell(two, "ts", is_stray);
}

static void leave_out_strays(pfw_job *run)
{
    const pfw_run_facts *facts = pfw_run_describe(run->reporter->run);

    if (pfw_reporter_keep_span(run->reporter, NULL))
        run->scope = pfw_test_starts(
            run, (pfw_interval){.begin_ns = facts->origin_ns, .end_ns = facts->last_ns});
    if ((double)facts->last_ns - (double)facts->first_ns < STRAY_NS)
        return;

    const pfw_table *ends = PFW_ASK(run, {.aggregates = LIFE});
    pfw_interval starts = {.begin_ns = pfw_answer_cell(ends, "first", 0),
                           .end_ns = pfw_answer_cell(ends, "last_start", 0)};

    if ((double)starts.end_ns - (double)starts.begin_ns < STRAY_NS)
        return;

    pfw_interval kept = {.begin_ns = trim_end(run, "ts", life_at(ends, 0)),
                         .end_ns = trim_end(run, "-ts", life_at(ends, 0))};

    if (kept.begin_ns < kept.end_ns &&
        (kept.begin_ns != starts.begin_ns || kept.end_ns != starts.end_ns))
        run->scope = pfw_test_starts(run, kept);
}

/* Of the processes from first to before end, which live for so long. */
static pfw_job_bounds bound(pfw_job *run, const pfw_table *processes, size_t first, size_t end,
                            pfw_interval life)
{
    const pfw_cell *folders = pfw_column_named(processes, "run_dir")->cells;
    size_t last = processes->row_count - 1;
    pfw_job_bounds bounds = {NULL, run->scope};

    if (folders[0] != folders[last]) {
        bounds.label = pfw_job_text(run, folders[first]);
        bounds.scope =
            pfw_test_both(run, run->scope, pfw_test_equal(run, "run_dir", folders[first]));
    }
    if ((first > 0 && folders[first - 1] == folders[first]) ||
        (end <= last && folders[end] == folders[first])) {
        double start_ns =
            (double)((pfw_wide)life.begin_ns - pfw_run_describe(run->reporter->run)->origin_ns);

        bounds.label = PFW_SAY(run, "%s, the job from %s on", pfw_job_text(run, folders[first]),
                               pfw_human_time(start_ns).text);
        bounds.scope = pfw_test_both(run, bounds.scope, pfw_test_starts(run, life));
    }
    return bounds;
}

/* One folder, or those of one job's nodes. */
static bool has_one_job(pfw_job *run)
{
    bool are_jobs = false;

    if (run->status == PFW_OK && run->reporter->run->index.listing.folders.count > 1)
        run->status = pfw_reporter_folders_are_jobs(run->reporter, &are_jobs, run->error);
    return !are_jobs;
}

pfw_job_list pfw_jobs_list(pfw_job *run)
{
    pfw_job_list jobs = {0};
    bool splits_at_pauses = pfw_folder_has_several_jobs(run->reporter->run);

    leave_out_strays(run);

    if (!splits_at_pauses && run->reporter->totals->row_count > 0 && has_one_job(run)) {
        run->reporter->failed |= !PFW_PUSH(jobs, (pfw_job_bounds){NULL, run->scope});
        return jobs;
    }

    /* Jobs in containers have the same pids, so the trace tells processes apart too. */
    const pfw_table *processes = PFW_ASK(run, {.group_by = "run_dir,trace,process",
                                               .aggregates = LIFE,
                                               .having = "has(first)",
                                               .sort = "run_dir,first"});

    for (size_t first = 0, end = 1; first < processes->row_count; first = end++) {
        const pfw_cell *folders = pfw_column_named(processes, "run_dir")->cells;
        pfw_interval life = life_at(processes, first);

        for (; end < processes->row_count && folders[end] == folders[first]; end++) {
            pfw_interval next = life_at(processes, end);

            if (splits_at_pauses && (pfw_wide)next.begin_ns - life.end_ns > PAUSE_NS)
                break;
            life.end_ns = PFW_MAX(life.end_ns, next.end_ns);
        }
        run->reporter->failed |= !PFW_PUSH(jobs, bound(run, processes, first, end, life));
    }
    return jobs;
}

/* Threads. */

static bool selects_by(const pfw_job *job, pfw_flag flag)
{
    size_t count;
    const pfw_setting *settings = pfw_selection_settings(job->reporter->options->selection, &count);

    for (size_t at = 0; at < count; at++)
        if (settings[at].flag == flag)
            return true;
    return false;
}

/* A selection by starts holds the spans around the whole job, but little of what is inside them. So
 * there the wall time ends with the work that was selected. */
static int64_t last_work_ns(pfw_job *job)
{
    const char *work =
        pfw_test_either(job, "has(op)",
                        pfw_test_roles(job, LOOP_ROLES | PFW_ROLES_OF_CHECKPOINT |
                                                PFW_ROLE(COMMUNICATION) | PFW_ROLES_OF_GPU));

    return PFW_MAX(
        pfw_answer_cell(PFW_ASK(job, {.where = work, .aggregates = LIFE}), "last_end", 0),
        pfw_answer_cell(PFW_ASK(job, {.aggregates = LIFE}), "last_start", 0));
}

static void add_thread(pfw_job *job, const pfw_table *threads, size_t row, bool corrects_skew)
{
    pfw_job_thread thread = {.run_dir = pfw_answer_cell(threads, "run_dir", row),
                             .process = pfw_answer_cell(threads, "process", row),
                             .rank = pfw_answer_cell(threads, "rank", row),
                             .host = pfw_answer_cell(threads, "host", row),
                             .tid = pfw_answer_cell(threads, "tid", row),
                             .life = life_at(threads, row),
                             .traced_ns = pfw_answer_number(job, threads, "sum_dur", row)};
    const pfw_cell key[] = {thread.process, thread.rank, thread.tid};
    const pfw_thread named = {{thread.run_dir, thread.process, thread.rank}};
    pfw_wide shift_ns = corrects_skew ? pfw_job_shift(job, thread.host) : 0;
    int64_t row_ns = pfw_run_describe(job->reporter->run)->interval_ns;

    /* A device's threads that have only instants belong to the profiler, and may outlast the job.
     */
    thread.owner = thread.process;
    if (pfw_is_device_thread(job->gpus, &named, &thread.owner) && thread.traced_ns == 0)
        return;

    /* An aggregated row has no end. */
    if (pfw_answer_cell(threads, "last_end", row) == PFW_MISSING)
        thread.life.end_ns = pfw_time_clamp((pfw_wide)thread.life.end_ns + row_ns);
    job->recorded.begin_ns = PFW_MIN(job->recorded.begin_ns, thread.life.begin_ns);
    job->recorded.end_ns = PFW_MAX(job->recorded.end_ns, thread.life.end_ns);
    thread.life.begin_ns = pfw_time_clamp(thread.life.begin_ns + shift_ns);
    thread.life.end_ns = pfw_time_clamp(thread.life.end_ns + shift_ns);

    uint32_t id = pfw_number_cells(&job->thread_ids, key, PFW_COUNT_OF(key));

    job->has_ranks |= thread.rank != PFW_MISSING;
    job->reporter->failed |=
        id == PFW_NO_ID || (id == job->threads.count && !PFW_PUSH(job->threads, thread));
}

static void list_threads(pfw_job *job)
{
    const pfw_table *threads =
        PFW_ASK(job, {.where = pfw_test_except(job, NULL, pfw_test_roles(job, PFW_ROLE(MARK))),
                      .group_by = PFW_THREAD_KEYS ",host,run_dir",
                      .aggregates = LIFE ",sum:dur",
                      .having = "has(first)"});
    pfw_interval whole = {.begin_ns = INT64_MAX, .end_ns = INT64_MIN};

    job->run_dir = pfw_answer_cell(threads, "run_dir", 0);
    job->recorded = whole;
    job->selects_starts = selects_by(job, PFW_FLAG_TS);

    /* A window is on the clocks as they were recorded. */
    for (size_t row = 0; row < threads->row_count; row++)
        add_thread(job, threads, row, !job->selects_starts && !selects_by(job, PFW_FLAG_DURING));
    for (size_t at = 0; at < job->threads.count; at++) {
        if (job->threads.items[at].run_dir != job->run_dir)
            job->run_dir = PFW_MISSING;
        whole.begin_ns = PFW_MIN(whole.begin_ns, job->threads.items[at].life.begin_ns);
        whole.end_ns = PFW_MAX(whole.end_ns, job->threads.items[at].life.end_ns);
    }
    if (job->selects_starts)
        job->recorded.end_ns = whole.end_ns = last_work_ns(job);
    job->wall_ns = pfw_job_clip(job, whole);
}

/* Sets the member of each thread that lies at this offset. */
static void time_roles(pfw_job *job, pfw_roles roles, size_t member)
{
    const char *test = pfw_test_roles(job, roles);

    if (!test)
        return;

    const pfw_table *times =
        PFW_ASK(job, {.where = test, .group_by = PFW_THREAD_KEYS, .aggregates = "busy"});

    for (size_t row = 0; row < times->row_count; row++) {
        pfw_job_thread *thread = pfw_job_thread_of(job, times, row);
        double time_ns = pfw_answer_number(job, times, "busy", row);

        if (thread)
            memcpy((char *)thread + member, &time_ns, sizeof time_ns);
    }
}

static bool is_device(const pfw_job_thread *thread)
{
    return thread->owner != thread->process;
}

static bool is_more_central(const pfw_job_thread *thread, const pfw_job_thread *other)
{
    if (is_device(thread) != is_device(other))
        return is_device(other);
    if (thread->loop_ns != other->loop_ns)
        return thread->loop_ns > other->loop_ns;
    if (thread->communication_ns != other->communication_ns)
        return thread->communication_ns > other->communication_ns;
    return (pfw_wide)thread->life.end_ns - thread->life.begin_ns >
           (pfw_wide)other->life.end_ns - other->life.begin_ns;
}

/* A process that runs before or after the loop, such as one that stages data, is no worker. */
static bool works_beside(const pfw_job_thread *thread, const pfw_job_thread *loop)
{
    int64_t middle_ns = thread->life.begin_ns / 2 + thread->life.end_ns / 2;

    return !is_device(thread) && thread->loop_ns == 0 && loop->loop_ns > 0 &&
           middle_ns >= loop->life.begin_ns && middle_ns <= loop->life.end_ns;
}

/* Gives the number of each thread's rank or process, and by that number its main thread. */
static bool choose_mains(pfw_job *job, uint32_t *owners, pfw_job_thread **mains)
{
    bool is_one_job = true;

    for (size_t at = 0; at < job->threads.count; at++) {
        pfw_job_thread *thread = &job->threads.items[at];
        pfw_cell key = pfw_rank_key(thread->rank, thread->owner);
        uint32_t owner = pfw_number_cells(&job->owner_ids, &key, 1);

        job->reporter->failed |= owner == PFW_NO_ID;
        owners[at] = owner == PFW_NO_ID ? 0 : owner;

        pfw_job_thread **main = &mains[owners[at]];

        if (*main && (*main)->process != thread->process)
            is_one_job &= (*main)->host == thread->host && !((*main)->loop_ns && thread->loop_ns);
        if (!*main || is_more_central(thread, *main))
            *main = thread;
    }
    return is_one_job;
}

static bool relate_threads(pfw_job *job)
{
    size_t count = job->threads.count;
    uint32_t *owners = pfw_arena_array(&job->reporter->scratch, count + 1, sizeof *owners);
    pfw_job_thread **mains = job->mains =
        (pfw_job_thread **)pfw_arena_array(&job->reporter->scratch, count + 1, sizeof(void *));
    pfw_job_thread *most_waiting = job->threads.items;

    job->reporter->failed |= !owners || !mains;
    if (!owners || !mains)
        return true;

    bool is_one_job = choose_mains(job, owners, mains);

    for (pfw_job_thread **main = mains; *main; main++) {
        (*main)->is_main = job->has_ranks ? (*main)->rank != PFW_MISSING
                                          : (*main)->loop_ns > 0 || (*main)->communication_ns > 0;
        job->main_count += (*main)->is_main;
        job->is_synchronised |= (*main)->communication_ns >= SYNCHRONISED_SHARE * job->wall_ns;
        if ((*main)->loop_ns > 0 &&
            (most_waiting->loop_ns == 0 || (*main)->waiting_ns > most_waiting->waiting_ns))
            most_waiting = *main;
    }

    /* Nothing says whose worker a process without a rank is, so it may be any loop's. */
    for (size_t at = 0; at < count; at++) {
        pfw_job_thread *thread = &job->threads.items[at];
        pfw_job_thread *loop = mains[owners[at]]->is_main ? mains[owners[at]] : most_waiting;

        thread->serves = works_beside(thread, loop) ? loop : NULL;
        if (thread->serves)
            loop->served_ns += thread->loading_ns;
        job->has_workers |= thread->serves && thread->loading_ns > 0;
    }
    return is_one_job || !pfw_folder_has_several_jobs(job->reporter->run);
}

static void measure_gpus(pfw_job *job)
{
    const pfw_gpu_question question = {job->gpus, job->run_dir,
                                       .starts_ns = {job->recorded.begin_ns, job->recorded.end_ns}};

    if (job->status == PFW_OK)
        job->status = pfw_gpus_measure(job->reporter, question, &job->usages, job->error);
}

bool pfw_job_survey(pfw_job *job)
{
    list_threads(job);
    time_roles(job, LOOP_ROLES, offsetof(pfw_job_thread, loop_ns));
    time_roles(job, PFW_ROLE(WAIT), offsetof(pfw_job_thread, waiting_ns));
    time_roles(job, PFW_ROLES_OF_LOADING, offsetof(pfw_job_thread, loading_ns));
    time_roles(job, PFW_ROLE(COMMUNICATION), offsetof(pfw_job_thread, communication_ns));
    if (!relate_threads(job))
        return false;
    pfw_job_take_waiting(job);
    measure_gpus(job);
    return true;
}
