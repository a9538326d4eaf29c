#include "report/diagnose/job_budget.h"

#include "report/budget/walk.h"

static const pfw_table NOTHING = {0};

static const pfw_table *ask_for_ranks(pfw_job *job)
{
    const pfw_table *ranks = NULL;

    if (job->status == PFW_OK)
        job->status = pfw_budget_ranks(job->reporter, &ranks, job->error);
    return job->status == PFW_OK ? ranks : &NOTHING;
}

/* NULL unless the row is of one of the job's main threads. */
static pfw_job_thread *main_of(const pfw_job *job, const pfw_table *ranks, size_t row)
{
    pfw_job_thread *thread = pfw_job_thread_of(job, ranks, row);

    return thread && thread->is_main &&
                   pfw_cell_at(ranks, PFW_BUDGET_RUN_DIR, row) == thread->run_dir
               ? thread
               : NULL;
}

/* The budget also holds a stray event, another job with the same pid, or the rest of a span that a
 * selection by starts has only the beginning of. */
static bool reaches_beyond(const pfw_job *job, pfw_interval time)
{
    return (job->scope || job->selects_starts) && time.begin_ns < time.end_ns &&
           (time.begin_ns < job->recorded.begin_ns || time.end_ns > job->recorded.end_ns);
}

static pfw_interval time_of(const pfw_table *ranks, size_t row)
{
    return (pfw_interval){.begin_ns = pfw_cell_at(ranks, PFW_BUDGET_BEGIN, row),
                          .end_ns = pfw_cell_at(ranks, PFW_BUDGET_END, row)};
}

/* Most jobs hardly wait, and need no walk over their events. */
static bool may_wait(const pfw_job *job)
{
    for (size_t at = 0; at < job->threads.count; at++) {
        const pfw_job_thread *thread = &job->threads.items[at];

        if (thread->is_main && pfw_job_matters(job, thread->waiting_ns + thread->loading_ns))
            return true;
    }
    return false;
}

void pfw_job_take_waiting(pfw_job *job)
{
    const pfw_table *ranks = may_wait(job) ? ask_for_ranks(job) : &NOTHING;

    for (size_t row = 0; row < ranks->row_count; row++) {
        pfw_job_thread *thread = main_of(job, ranks, row);

        if (thread && thread->loop_ns > 0 &&
            !(pfw_budget_threads(job->reporter)->mixes_jobs &&
              reaches_beyond(job, time_of(ranks, row))))
            thread->waiting_ns = (double)pfw_cell_at(ranks, PFW_BUDGET_WAITING, row);
    }
}

pfw_shares pfw_job_shares(pfw_job *job)
{
    const pfw_table *ranks = ask_for_ranks(job);
    pfw_shares shares = {0};

    for (size_t row = 0; row < ranks->row_count; row++) {
        if (!main_of(job, ranks, row))
            continue;
        if (reaches_beyond(job, time_of(ranks, row)))
            return (pfw_shares){0};
        pfw_shares_add(&shares, ranks, row, 1);
    }
    return shares;
}

typedef struct {
    const pfw_job *job;
    const pfw_table *ranks;
    pfw_shares shares;
} step_sums;

static bool add_piece(void *context, const pfw_budget_piece *piece)
{
    step_sums *sums = context;

    if (piece->step == PFW_MISSING || !main_of(sums->job, sums->ranks, piece->row) ||
        reaches_beyond(sums->job, piece->time))
        return true;
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        sums->shares.times_ns[at] += (double)piece->times_ns[at];
    return true;
}

pfw_shares pfw_job_shares_in_steps(pfw_job *job)
{
    step_sums sums = {job, .ranks = ask_for_ranks(job)};
    const pfw_budget_cuts cuts = {.by_period = true, .take = add_piece, &sums};
    bool has_times = sums.ranks->row_count > 0;

    /* Phases in aggregated rows lie in no step. */
    for (size_t at = PFW_BUDGET_COMPUTE; has_times && at < PFW_BUDGET_IO; at++)
        has_times = !sums.ranks->columns[at].approximate;
    if (has_times)
        job->status =
            pfw_budget_walk(job->reporter, pfw_budget_threads(job->reporter), &cuts, job->error);
    return sums.shares;
}
