/* The job waits while it saves or loads checkpoints. */
#include "report/diagnose/rules.h"

/* Among so many checkpoints, one that takes so many times the median has stalled. It says nothing
 * of what checkpoints cost, and is left to the rule for stalls. */
#define LEAST_PEERS 3
#define ODD_FACTOR 4

/* From this share of the wall time, checkpoints could pass for the work of a straggler. */
#define NOTICEABLE_SHARE (PFW_LEAST_SHARE / 2)

typedef struct {
    pfw_role role;
    const char *doing;
    const char *advice;
    const char *advice_for_one; /* where one of several ranks does it */
} checkpoint_kind;

static const checkpoint_kind KINDS[] = {
    {PFW_ROLE_CAPTURE, "saving",
     "Save less often, in the background, or to faster storage such as a local disk.",
     "Let each rank save its own part, or save in the background or less often."},
    {PFW_ROLE_RESTART, "loading", "Load from faster storage, or restart less often.",
     "Let each rank load its own part."},
};

typedef struct {
    const pfw_table *by_thread;
    const pfw_job_thread *worst;
    double worst_ns;
    double sum_ns;
    double odd_ns; /* of the worst thread's time, what one stalled checkpoint added */
    size_t threads;
} checkpoint_times;

/* A thread beside the loop saves in the background, which costs the job nothing. */
static checkpoint_times time_checkpoints(pfw_job *job, const char *test)
{
    const pfw_table *table =
        PFW_ASK(job, {.where = test,
                      .group_by = PFW_THREAD_KEYS,
                      .aggregates = "busy,count,usual=p50(dur),longest=max(dur)"});
    checkpoint_times times = {.by_thread = table};

    for (size_t row = 0; row < table->row_count; row++) {
        const pfw_job_thread *thread = pfw_job_thread_of(job, table, row);
        double time_ns = pfw_answer_number(job, table, "busy", row);
        double usual_ns = pfw_answer_number(job, table, "usual", row);
        double longest_ns = pfw_answer_number(job, table, "longest", row);

        if (!thread || thread->serves)
            continue;
        times.sum_ns += time_ns;
        times.threads++;
        if (times.worst)
            continue;
        times.worst = thread;
        times.worst_ns = time_ns;
        if (pfw_answer_number(job, table, "count", row) >= LEAST_PEERS &&
            longest_ns >= ODD_FACTOR * usual_ns)
            times.odd_ns = longest_ns - usual_ns;
    }
    return times;
}

/* Where ranks take turns and wait for each other, the job pays for each turn. */
static double time_at_stake(pfw_job *job, const char *test, const checkpoint_times *times)
{
    if (!job->is_synchronised || times->threads < 2 || job->skew->skewed_hosts)
        return times->worst_ns;

    const pfw_table *all = PFW_ASK(job, {.where = test, .aggregates = "busy,peak"});

    if (pfw_answer_number(job, all, "peak", 0) > 1)
        return times->worst_ns;
    return PFW_MIN(pfw_answer_number(job, all, "busy", 0), times->sum_ns);
}

static void report(pfw_job *job, const checkpoint_kind *kind, const checkpoint_times *times,
                   double time_ns)
{
    const char *test = pfw_test_roles(job, 1U << kind->role);
    const pfw_table *names =
        PFW_ASK(job, {.where = test, .group_by = "name", .aggregates = "sum(dur)", PFW_FIRST(1)});
    bool is_alone = times->threads == 1 && job->main_count > 1;
    const char *share = pfw_job_share(job, time_ns);

    pfw_job_find(
        job,
        (pfw_finding){"checkpoint", time_ns, is_alone ? times->worst : NULL,
                      .name = pfw_answer_text(names, "name", 0),
                      .what = is_alone ? PFW_SAY(job, "Checkpoints: %s alone spends %s %s them.",
                                                 pfw_job_who(job, times->worst), share, kind->doing)
                                       : PFW_SAY(job, "Checkpoints: the job spends %s %s them.",
                                                 share, kind->doing),
                      .advice = is_alone ? kind->advice_for_one : kind->advice,
                      .command = PFW_COMMAND(job, {.where = test,
                                                   .group_by = pfw_job_owner(job),
                                                   .aggregates = "busy,count,max:dur",
                                                   PFW_FIRST(PFW_EVIDENCE_ROWS)})});
    pfw_job_claim(job, pfw_test_within(job, 1U << kind->role));
    for (size_t row = 0; row < times->by_thread->row_count; row++) {
        const pfw_job_thread *thread = pfw_job_thread_of(job, times->by_thread, row);

        if (thread && !thread->serves)
            pfw_job_blame(job, thread, pfw_answer_number(job, times->by_thread, "busy", row));
    }
}

static void judge(pfw_job *job, const checkpoint_kind *kind)
{
    const char *test = pfw_test_roles(job, 1U << kind->role);
    checkpoint_times times = time_checkpoints(job, test);
    double time_ns = time_at_stake(job, test, &times);
    bool is_awaited = times.worst && (times.threads < job->main_count || time_ns > times.worst_ns);
    double least_share = is_awaited ? PFW_LEAST_SHARE : PFW_SAFETY_SHARE;

    if (time_ns >= NOTICEABLE_SHARE * job->wall_ns)
        job->checkpoints =
            pfw_test_either(job, job->checkpoints, pfw_test_within(job, 1U << kind->role));
    job->has_odd_checkpoint |= times.odd_ns > 0;
    job->has_awaited_checkpoint |= is_awaited;
    if (time_ns - times.odd_ns >= least_share * job->wall_ns)
        report(job, kind, &times, time_ns);
    else if (pfw_job_matters(job, time_ns))
        pfw_job_remark(
            job, PFW_SAY(job, "The job spends %s %s checkpoints, which %s only from %.0f%%%s.",
                         pfw_job_share(job, time_ns), kind->doing,
                         is_awaited ? "count" : "it pays for on purpose, so they count",
                         100 * least_share,
                         times.odd_ns > 0 ? ", without the one that is far longer" : ""));
}

void pfw_rule_checkpoint(pfw_job *job)
{
    if (job->reporter->roles & PFW_ROLES_OF_CHECKPOINT)
        pfw_job_checked(job, "checkpoints");
    for (size_t at = 0; at < PFW_COUNT_OF(KINDS); at++)
        if (job->reporter->roles & 1U << KINDS[at].role)
            judge(job, &KINDS[at]);
}
