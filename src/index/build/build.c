#include "index/build/build.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "index/build/reading.h"

enum {
    /* Inflating is serial, and about a third of the work, so more workers would only wait. */
    MOST_WORKERS_A_TRACE = 4,
    /* Less than this is one chunk or two, which is not worth a thread. */
    LEAST_BYTES_A_WORKER = 32 << 10,
};

typedef struct {
    size_t job;
    uint64_t bytes_left;
    pfw_reading *reading;
    unsigned workers;
    bool is_exhausted;
} assignment;

typedef struct {
    const pfw_build_target *target;
    pfw_build_job *jobs;
    size_t job_count;

    pthread_mutex_t lock;    /* guards the rest */
    assignment *assignments; /* largest first, so that the small ones fill the gaps at the end */
    size_t started;
    uint64_t done_bytes;
    uint64_t total_bytes;
    bool is_stopping;
} builder;

static assignment *start_next(builder *build)
{
    assignment *next = &build->assignments[build->started];

    next->reading =
        pfw_reading_open(build->target, &build->lock, &build->jobs[next->job], next->job);
    build->started += next->reading != NULL;
    return next;
}

/* The trace in progress with the most left for each of its workers. */
static assignment *find_one_to_help(builder *build)
{
    assignment *best = NULL;

    for (size_t at = 0; at < build->started; at++) {
        assignment *next = &build->assignments[at];

        if (!next->workers || next->is_exhausted || next->workers >= MOST_WORKERS_A_TRACE)
            continue;
        if (!best || next->bytes_left / next->workers > best->bytes_left / best->workers)
            best = next;
    }
    return best;
}

static pfw_status claim(builder *build, assignment **claimed, pfw_error *error)
{
    assignment *next = NULL;

    pthread_mutex_lock(&build->lock);
    if (!build->is_stopping)
        next = build->started < build->job_count ? start_next(build) : find_one_to_help(build);

    pfw_status status = !next ? PFW_END : next->reading ? PFW_OK : pfw_fail_memory(error);
    if (status == PFW_OK)
        next->workers++;
    pthread_mutex_unlock(&build->lock);

    *claimed = next;
    return status;
}

static void release(builder *build, assignment *claimed, pfw_workbench *bench)
{
    pthread_mutex_lock(&build->lock);
    claimed->is_exhausted = true;
    bool is_last = --claimed->workers == 0;
    pthread_mutex_unlock(&build->lock);

    if (is_last)
        pfw_reading_close(claimed->reading, bench);
}

static pfw_status report(builder *build, assignment *claimed, uint64_t bytes, pfw_error *error)
{
    const pfw_run_options *options = build->target->options;

    pthread_mutex_lock(&build->lock);
    bytes = PFW_MIN(bytes, claimed->bytes_left);
    claimed->bytes_left -= bytes;
    build->done_bytes += bytes;
    if (options->progress)
        options->progress(options->context, build->done_bytes, build->total_bytes);
    bool is_stopping = build->is_stopping;
    pthread_mutex_unlock(&build->lock);

    PFW_TRY(pfw_check_cancelled(options, error));
    return is_stopping ? PFW_END : PFW_OK;
}

static pfw_status work_on(builder *build, assignment *claimed, pfw_workbench *bench,
                          pfw_error *error)
{
    pfw_status status = PFW_OK;

    while (status == PFW_OK) {
        uint64_t bytes = 0;

        status = pfw_reading_step(claimed->reading, bench, &bytes, error);
        if (status == PFW_OK)
            status = report(build, claimed, bytes, error);
    }
    release(build, claimed, bench);
    return status == PFW_END ? PFW_OK : status;
}

static pfw_status work(void *context, const pfw_task *task, pfw_error *error)
{
    builder *build = context;
    pfw_workbench bench = {.parser = pfw_parser_open(pfw_kernels_choose())};
    pfw_status status = bench.parser ? PFW_OK : pfw_fail_memory(error);
    assignment *claimed;

    (void)task;
    while (status == PFW_OK && (status = claim(build, &claimed, error)) == PFW_OK)
        status = work_on(build, claimed, &bench, error);
    pfw_workbench_free(&bench);
    if (status == PFW_END)
        return PFW_OK;

    pthread_mutex_lock(&build->lock);
    build->is_stopping = true;
    pthread_mutex_unlock(&build->lock);
    return status;
}

static int largest_first(const void *a, const void *b)
{
    const assignment *first = a;
    const assignment *second = b;

    if (first->bytes_left != second->bytes_left)
        return first->bytes_left < second->bytes_left ? 1 : -1;
    return PFW_COMPARE(first->job, second->job);
}

static unsigned useful_workers(const builder *build)
{
    const pfw_run_options *options = build->target->options;
    uint64_t useful = build->job_count * MOST_WORKERS_A_TRACE;

    if (!options->chunk_bytes)
        useful = PFW_MIN(useful, build->total_bytes / LEAST_BYTES_A_WORKER + 1);
    return (unsigned)PFW_MIN(useful, pfw_thread_count(options->threads));
}

pfw_status pfw_build(const pfw_build_target *target, pfw_build_job *jobs, size_t job_count,
                     pfw_error *error)
{
    builder build = {.target = target,
                     .jobs = jobs,
                     .job_count = job_count,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .assignments = calloc(job_count + 1, sizeof(assignment))};

    if (!build.assignments)
        return pfw_fail_memory(error);

    for (size_t job = 0; job < job_count; job++) {
        const pfw_trace_record *record = jobs[job].record;
        uint64_t kept =
            record->extent_count ? record->extents[record->extent_count - 1].stretch_end : 0;

        build.assignments[job] = (assignment){.job = job, .bytes_left = record->stamp.size - kept};
        build.total_bytes += record->stamp.size - kept;
    }
    qsort(build.assignments, job_count, sizeof(assignment), largest_first);

    unsigned workers = useful_workers(&build);
    pfw_status status = pfw_parallel(workers, workers, work, &build, error);
    free(build.assignments);
    return status;
}
