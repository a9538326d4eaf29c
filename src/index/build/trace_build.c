#include "index/build/trace_build.h"

#define NO_OFFSET UINT64_MAX

enum {
    /* After this many searches in a row that found no member, guessing rests until the leading
     * range ends. A range that is longer would soon fill its extent, and have to wait. */
    MOST_FAILED_GUESSES = 4
};

typedef struct active_range {
    pfw_range *range;
    uint64_t offset; /* of its first access point */
    unsigned workers;
    bool is_speculative;
    bool is_exhausted;
    struct active_range *next;
} active_range;

struct pfw_trace_build {
    pfw_trace_state trace;

    pthread_mutex_t lock; /* guards the rest, and the active ranges but for their pfw_range */
    pthread_cond_t changed;
    active_range *ranges;
    active_range *leader; /* NULL once the trace has ended */
    uint64_t next_limit;  /* of the next range whose successor is to be guessed */
    unsigned failed_guesses;
    bool has_first_chunk; /* which opens the file, and most often declares the time unit */
    bool is_stopped;
};

uint64_t pfw_trace_build_most_workers(const pfw_build_target *target, pfw_build_job *job)
{
    pfw_chunker_input input = pfw_trace_state_for(target, NULL, job, 0).input;

    return PFW_MOST_RANGE_WORKERS +
           (input.size - pfw_record_indexed_bytes(job->record)) / input.range_bytes;
}

/* NULL if memory is short. */
static active_range *add_range(pfw_trace_build *build, uint64_t offset, pfw_bytes guess)
{
    active_range *added = malloc(sizeof *added);
    pfw_range *range = added ? pfw_range_open(&build->trace, guess) : NULL;

    if (!range) {
        free(added);
        return NULL;
    }
    *added = (active_range){range, offset, .is_speculative = guess.length, .next = build->ranges};
    build->ranges = added;
    return added;
}

static void unlink_range(pfw_trace_build *build, const active_range *active)
{
    active_range **link = &build->ranges;

    while (*link != active)
        link = &(*link)->next;
    *link = active->next;
}

pfw_trace_build *pfw_trace_build_open(const pfw_build_target *target, pthread_mutex_t *lock,
                                      pfw_build_job *job, size_t job_number)
{
    pfw_trace_build *build = malloc(sizeof *build);

    if (!build)
        return NULL;
    *build = (pfw_trace_build){.trace = pfw_trace_state_for(target, lock, job, job_number),
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER};
    build->next_limit =
        pfw_chunker_range_limit(&build->trace.input, pfw_record_indexed_bytes(job->record));
    build->leader = add_range(build, 0, PFW_LITERAL(""));
    if (build->leader)
        return build;
    free(build);
    return NULL;
}

void pfw_trace_build_close(pfw_trace_build *build, pfw_build_scratch *scratch)
{
    if (!build)
        return;
    for (active_range *active = build->ranges, *next; active; active = next) {
        next = active->next;
        pfw_range_close(active->range, scratch);
        free(active);
    }
    pfw_trace_state_free(&build->trace);
    free(build);
}

/* Whether the range leads, or still may. The lock is held, here and in the next three. */
static bool is_wanted(const pfw_trace_build *build, const active_range *active)
{
    return !build->is_stopped && build->leader &&
           (active == build->leader || active->offset > build->leader->offset);
}

/* Gives the lead to the range that starts at offset, which is a new one unless it was guessed. */
static pfw_status pass_lead(pfw_trace_build *build, uint64_t offset, pfw_error *error)
{
    active_range *next = build->ranges;

    while (next && (next->offset != offset || next->is_exhausted))
        next = next->next;
    if (!next && offset != NO_OFFSET)
        next = add_range(build, offset, PFW_LITERAL(""));

    build->leader = next;
    build->is_stopped |= !next && offset != NO_OFFSET;
    build->failed_guesses = 0;
    build->has_first_chunk = true;
    pthread_cond_broadcast(&build->changed);
    if (!next)
        return offset == NO_OFFSET ? PFW_OK : pfw_fail_memory(error);
    build->next_limit =
        PFW_MAX(build->next_limit, pfw_chunker_range_limit(&build->trace.input, offset));
    return PFW_OK;
}

/* Adds a speculative range, if one is found. Lets go of the lock while it reads. */
static pfw_status guess_range(pfw_trace_build *build, pfw_buffer *guess, active_range **guessed,
                              pfw_error *error)
{
    uint64_t limit = build->next_limit;
    uint64_t offset;

    build->next_limit = pfw_chunker_range_limit(&build->trace.input, limit);
    guess->length = 0;
    pthread_mutex_unlock(&build->lock);
    pfw_status status = pfw_chunker_guess(&build->trace.input, limit, guess, &offset, error);
    pthread_mutex_lock(&build->lock);

    /* The leading range will meet and report whatever else went wrong. */
    build->failed_guesses = status == PFW_OK ? 0 : build->failed_guesses + 1;
    if (status != PFW_OK)
        return status == PFW_NO_MEMORY ? status : PFW_OK;
    if (!is_wanted(build, &(active_range){.offset = offset}))
        return PFW_OK;
    *guessed = add_range(build, offset, pfw_buffer_bytes(guess));
    return *guessed ? PFW_OK : pfw_fail_memory(error);
}

/* Leaves *chosen NULL if there is nothing more to do. */
static pfw_status choose_range(pfw_trace_build *build, pfw_buffer *guess, active_range **chosen,
                               pfw_error *error)
{
    while (!*chosen && build->leader && !build->is_stopped) {
        active_range *leader = build->leader;
        bool has_more_ranges = build->next_limit != NO_OFFSET;
        bool may_guess = has_more_ranges && build->failed_guesses < MOST_FAILED_GUESSES;
        bool may_help = !leader->is_speculative && !leader->is_exhausted &&
                        leader->workers < PFW_MOST_RANGE_WORKERS;

        if (may_help && (!leader->workers || !may_guess))
            *chosen = leader;
        else if (may_guess && build->has_first_chunk)
            PFW_TRY(guess_range(build, guess, chosen, error));
        else if (has_more_ranges)
            pthread_cond_wait(&build->changed, &build->lock);
        else
            break;
    }
    return PFW_OK;
}

static pfw_status join_range(pfw_trace_build *build, pfw_build_scratch *scratch,
                             active_range **joined, pfw_error *error)
{
    *joined = NULL;
    pthread_mutex_lock(&build->lock);
    pfw_status status = choose_range(build, &scratch->bookmark, joined, error);
    if (*joined)
        (*joined)->workers++;
    pthread_mutex_unlock(&build->lock);
    return status;
}

/* A speculative range that is left while it leads was wrong, so a new one takes its place. */
static pfw_status leave_range(pfw_trace_build *build, active_range *active,
                              pfw_build_scratch *scratch, pfw_status status, pfw_error *error)
{
    pthread_mutex_lock(&build->lock);
    active->is_exhausted = true;
    if (status == PFW_OK && active == build->leader && active->is_speculative)
        status = pass_lead(build, active->offset, error);

    /* The leader stays until its last step has passed the lead on, or the trace is closed. */
    bool is_done = --active->workers == 0 && active != build->leader;
    if (is_done)
        unlink_range(build, active);
    pthread_mutex_unlock(&build->lock);

    if (is_done) {
        pfw_range_close(active->range, scratch);
        free(active);
    }
    return status;
}

/* Confirms a speculative range if it has come to lead. PFW_END if it is of no use. */
static pfw_status follow_step(pfw_trace_build *build, active_range *active, bool must_lead,
                              pfw_error *error)
{
    pthread_mutex_lock(&build->lock);
    if (!build->has_first_chunk)
        pthread_cond_broadcast(&build->changed);
    build->has_first_chunk = true;
    while (must_lead && active != build->leader && is_wanted(build, active))
        pthread_cond_wait(&build->changed, &build->lock);

    bool is_useful = is_wanted(build, active);
    bool may_confirm = active == build->leader && active->is_speculative;
    pthread_mutex_unlock(&build->lock);

    if (!is_useful || !may_confirm)
        return is_useful ? PFW_OK : PFW_END;
    PFW_TRY(pfw_range_confirm(active->range, error));

    pthread_mutex_lock(&build->lock);
    active->is_speculative = false;
    pthread_cond_broadcast(&build->changed);
    pthread_mutex_unlock(&build->lock);
    return PFW_OK;
}

static pfw_status end_range(pfw_trace_build *build, active_range *active,
                            pfw_build_scratch *scratch, pfw_error *error)
{
    uint64_t next_offset;

    PFW_TRY(pfw_range_end(active->range, scratch, &next_offset, error));

    pthread_mutex_lock(&build->lock);
    active->is_exhausted = true;
    pfw_status status = pass_lead(build, next_offset, error);
    pthread_mutex_unlock(&build->lock);

    PFW_TRY(status);
    return pfw_range_keep_extent(active->range, scratch, error);
}

static void stop(pfw_trace_build *build)
{
    pthread_mutex_lock(&build->lock);
    build->is_stopped = true;
    pthread_cond_broadcast(&build->changed);
    pthread_mutex_unlock(&build->lock);
}

static pfw_status work_on_range(pfw_trace_build *build, active_range *active,
                                const pfw_build_worker *worker, pfw_error *error)
{
    pfw_range_step_result step = {0};

    while (!step.is_last) {
        pfw_status status = pfw_range_step(active->range, worker->scratch, &step, error);

        /* A file that could not be opened leaves nothing to guess from, so others are not woken. */
        if (status == PFW_OK && (!step.is_last || step.needs_confirmation))
            status = follow_step(build, active, step.needs_confirmation, error);
        if (status == PFW_OK && step.is_last)
            status = end_range(build, active, worker->scratch, error);
        if (status != PFW_OK)
            return status == PFW_END ? PFW_OK : status;
        PFW_TRY(worker->report(worker->context, step.stored_bytes, error));
    }
    return PFW_OK;
}

pfw_status pfw_trace_build_work(pfw_trace_build *build, const pfw_build_worker *worker,
                                pfw_error *error)
{
    active_range *active;
    pfw_status status = join_range(build, worker->scratch, &active, error);

    while (status == PFW_OK && active) {
        status = work_on_range(build, active, worker, error);
        status = leave_range(build, active, worker->scratch, status, error);
        if (status == PFW_OK)
            status = join_range(build, worker->scratch, &active, error);
    }
    if (status != PFW_OK)
        stop(build);
    return status;
}

bool pfw_trace_build_saw_change(const pfw_trace_build *build)
{
    return build->trace.input.pages && pfw_page_hashes_differed(build->trace.input.pages);
}

pfw_status pfw_trace_build_finish(pfw_trace_build *build, pfw_error *error)
{
    return build->is_stopped ? PFW_END : pfw_trace_state_finish(&build->trace, error);
}
