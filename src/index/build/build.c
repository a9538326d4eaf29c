#include "index/build/build.h"

#include "base/cancel.h"
#include "base/parallel.h"
#include "index/build/trace_build.h"

enum {
    /* A trace whose bytes change between two reads is read again, this many times in all. */
    MOST_ATTEMPTS = 3,
    /* Less than this is one chunk or two, which is not worth a thread. */
    LEAST_BYTES_A_WORKER = 32 << 10,
};

typedef struct {
    size_t job;
    uint64_t bytes_left;
    pfw_trace_build *trace;
    uint64_t most_workers;
    unsigned workers;
    bool is_exhausted;
    bool needs_retry;
} assignment;

typedef struct {
    const pfw_build_target *target;
    pfw_build_job *jobs;
    size_t assignment_count;
    bool may_retry;

    pthread_mutex_t lock;    /* guards the rest */
    assignment *assignments; /* largest first, so that the small ones fill the gaps at the end */
    size_t started;
    size_t first_unfinished;
    uint64_t done_bytes;
    uint64_t total_bytes;
    bool is_stopping;
} builder;

static assignment *start_next(builder *build)
{
    assignment *next = &build->assignments[build->started];

    next->trace =
        pfw_trace_build_open(build->target, &build->lock, &build->jobs[next->job], next->job);
    build->started += next->trace != NULL;
    return next;
}

/* The trace in progress with the most left for each of its workers. */
static assignment *find_one_to_help(builder *build)
{
    assignment *best = NULL;

    while (build->first_unfinished < build->started &&
           build->assignments[build->first_unfinished].is_exhausted)
        build->first_unfinished++;
    for (size_t at = build->first_unfinished; at < build->started; at++) {
        assignment *next = &build->assignments[at];

        if (!next->workers || next->is_exhausted || next->workers >= next->most_workers)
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
        next =
            build->started < build->assignment_count ? start_next(build) : find_one_to_help(build);

    pfw_status status = !next ? PFW_END : next->trace ? PFW_OK : pfw_fail_memory(error);
    if (status == PFW_OK)
        next->workers++;
    pthread_mutex_unlock(&build->lock);

    *claimed = next;
    return status;
}

typedef struct {
    builder *build;
    assignment *claimed;
} worker_state;

static pfw_status report(void *context, uint64_t bytes, pfw_error *error)
{
    builder *build = ((worker_state *)context)->build;
    assignment *claimed = ((worker_state *)context)->claimed;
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

static pfw_status finish(worker_state *self, pfw_error *error)
{
    assignment *claimed = self->claimed;

    claimed->needs_retry = self->build->may_retry && pfw_trace_build_saw_change(claimed->trace);
    if (!claimed->needs_retry)
        PFW_TRY(pfw_trace_build_finish(claimed->trace, error));

    /* No step covers the few bytes that lead up to each range's first line. */
    return claimed->bytes_left ? report(self, claimed->bytes_left, error) : PFW_OK;
}

static pfw_status work_on(builder *build, assignment *claimed, pfw_build_scratch *scratch,
                          pfw_error *error)
{
    worker_state self = {build, claimed};
    pfw_build_worker worker = {scratch, report, &self};
    pfw_status status = pfw_trace_build_work(claimed->trace, &worker, error);

    pthread_mutex_lock(&build->lock);
    claimed->is_exhausted = true;
    bool is_last = --claimed->workers == 0;
    pthread_mutex_unlock(&build->lock);

    if (is_last && status == PFW_OK)
        status = finish(&self, error);
    if (is_last)
        pfw_trace_build_close(claimed->trace, scratch);
    return status == PFW_END ? PFW_OK : status;
}

static pfw_status work(void *context, const pfw_task *task, pfw_error *error)
{
    builder *build = context;
    pfw_build_scratch scratch = {.parser = pfw_parser_open(pfw_kernels_choose())};
    pfw_status status = scratch.parser ? PFW_OK : pfw_fail_memory(error);
    assignment *claimed;

    (void)task;
    while (status == PFW_OK && (status = claim(build, &claimed, error)) == PFW_OK)
        status = work_on(build, claimed, &scratch, error);
    pfw_build_scratch_free(&scratch);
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
    uint64_t useful = 0;

    for (size_t at = 0; at < build->assignment_count; at++)
        useful += build->assignments[at].most_workers;
    if (!options->chunk_bytes)
        useful =
            PFW_MIN(useful, (build->total_bytes - build->done_bytes) / LEAST_BYTES_A_WORKER + 1);
    return (unsigned)PFW_MIN(useful, pfw_thread_count(options->threads));
}

static void assign(builder *build, size_t job)
{
    pfw_build_job *assigned = &build->jobs[job];
    uint64_t bytes = assigned->record->stamp.size - pfw_record_indexed_bytes(assigned->record);

    build->assignments[build->assignment_count++] =
        (assignment){.job = job,
                     .bytes_left = bytes,
                     .most_workers = pfw_trace_build_most_workers(build->target, assigned)};
    build->total_bytes += bytes;
}

/* Leaves assigned only the traces that must be read again. */
static pfw_status run_assignments(builder *build, pfw_error *error)
{
    size_t count = build->assignment_count;
    unsigned workers = useful_workers(build);

    qsort(build->assignments, count, sizeof(assignment), largest_first);
    PFW_TRY(pfw_parallel(workers, workers, work, build, error));

    build->assignment_count = build->started = build->first_unfinished = 0;
    for (size_t at = 0; at < count; at++) {
        if (build->assignments[at].needs_retry)
            assign(build, build->assignments[at].job);
    }
    return PFW_OK;
}

pfw_status pfw_build(const pfw_build_target *target, pfw_build_job *jobs, size_t job_count,
                     pfw_error *error)
{
    builder build = {.target = target,
                     .jobs = jobs,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .assignments = calloc(job_count + 1, sizeof(assignment))};
    pfw_status status = PFW_OK;

    if (!build.assignments)
        return pfw_fail_memory(error);
    for (size_t job = 0; job < job_count; job++)
        assign(&build, job);

    for (int attempt = 1; status == PFW_OK && build.assignment_count; attempt++) {
        build.may_retry = attempt < MOST_ATTEMPTS;
        status = run_assignments(&build, error);
    }
    free(build.assignments);
    return status;
}
