#include "report/diagnose/overview.h"

#include <math.h>

#include "report/diagnose/job_budget.h"
#include "report/diagnose/question.h"
#include "report/gpu/sentences.h"

/* NULL if no time has a name. */
static const char *describe_shares(pfw_job *job, pfw_shares shares)
{
    return shares.times_ns[PFW_BUDGET_OTHER] < shares.times_ns[PFW_BUDGET_SPAN]
               ? pfw_shares_describe(job->reporter, &shares)
               : NULL;
}

/* Steps are told apart only where much lies outside them, as checkpoints do. */
static const char *describe_time(pfw_job *job)
{
    pfw_shares all = pfw_job_shares(job);
    pfw_shares in_steps = pfw_job_shares_in_steps(job);
    const char *of_all = describe_shares(job, all);
    const char *of_steps = describe_shares(job, in_steps);
    double outside_ns = all.times_ns[PFW_BUDGET_SPAN] - in_steps.times_ns[PFW_BUDGET_SPAN];

    if (!of_steps || (of_all && outside_ns < PFW_LEAST_SHARE * all.times_ns[PFW_BUDGET_SPAN]))
        return of_all;
    if (!of_all)
        return PFW_SAY(job, "%s within steps", of_steps);
    return PFW_SAY(job, "%s within steps; with the time outside them, %s", of_steps, of_all);
}

const char *pfw_describe_gpus(pfw_job *job)
{
    const char *use = pfw_gpus_describe(job->reporter, job->usages.items, job->usages.count);

    return use ? PFW_SAY(job, "%s The report gpu has kernels, operators and gaps.", use) : NULL;
}

const char *pfw_describe_loop(pfw_job *job)
{
    const pfw_roles wholes = PFW_ROLE(STEP) | (job->selects_starts ? 0 : PFW_ROLE(EPOCH));

    /* A selection can hold a part without the whole. */
    if (!(job->reporter->roles & wholes))
        return NULL;

    /* The sentence on GPUs has told all that the budget knows. */
    if (job->usages.count &&
        !(job->reporter->roles & PFW_BUDGET_ROLES & ~(PFW_ROLES_OF_GPU | PFW_ROLE(OPERATOR))))
        return NULL;

    const char *subject = job->reporter->run->options.phases ? "Time" : "Training time";
    const char *whose =
        job->main_count > 1 ? PFW_SAY(job, ", for the average %s", pfw_job_owner(job)) : "";
    const char *shares = describe_time(job);

    return shares ? PFW_SAY(job, "%s: %s%s.", subject, shares, whose) : NULL;
}

/* A call that the window cuts counts with its part of the time and of the bytes. */
const char *pfw_describe_io(pfw_job *job)
{
    static const char *const verbs[][2] = {
        {"read", "read"}, {"write", "written"}, {"copy", "copied"}};
    const char *moved = "";
    double time_ns = 0;

    if (!(job->reporter->roles & PFW_ROLES_OF_IO))
        return NULL;

    const pfw_table *ops =
        PFW_ASK(job,
                {.where = "has(op)",
                 .group_by = "op," PFW_THREAD_KEYS,
                 .aggregates = pfw_selects_windows(job->reporter)
                                   ? "time=busy,bytes=coalesce(bandwidth * busy, sum(size))"
                                   : "time=sum(dur),bytes=sum(size)"},
                {.group_by = "op", .aggregates = "all_time=sum(time),all_bytes=sum(bytes)"});

    for (size_t row = 0; row < ops->row_count; row++)
        time_ns += pfw_answer_number(job, ops, "all_time", row);
    for (size_t at = 0; at < PFW_COUNT_OF(verbs); at++)
        for (size_t row = 0; row < ops->row_count; row++)
            if (pfw_cell_is(ops->texts, pfw_answer_cell(ops, "op", row), verbs[at][0]) &&
                pfw_answer_cell(ops, "all_bytes", row) != PFW_MISSING)
                moved = PFW_SAY(
                    job, "%s, %s %s", moved,
                    pfw_human_bytes(round(pfw_answer_number(job, ops, "all_bytes", row))).text,
                    verbs[at][1]);
    return ops->row_count ? PFW_SAY(job, "I/O: %s in calls over all threads%s.",
                                    pfw_human_time(time_ns).text, moved)
                          : NULL;
}
