#include "report/diagnose/overview.h"

#include <math.h>

#include "model/run.h"
#include "report/diagnose/question.h"

static bool has_window(const pfw_job *job)
{
    return job->windows.count != 1 || job->windows.items[0].begin_ns != INT64_MIN ||
           job->windows.items[0].end_ns != INT64_MAX;
}

/* Over the main threads. Of spans that nest, or that have two names, each moment counts once. */
static double time_in(pfw_job *job, pfw_roles roles)
{
    const char *test = pfw_test_roles(job, roles);
    double time_ns = 0;

    if (!test)
        return 0;

    /* An aggregated row is never busy for longer than its interval, though its spans may be. */
    bool adds_up = pfw_run_describe(job->reporter->run)->aggregated_calls > 0;
    const pfw_table *times =
        PFW_ASK(job,
                {.where = test,
                 .group_by = adds_up ? PFW_THREAD_KEYS ",name" : PFW_THREAD_KEYS,
                 .aggregates = adds_up ? "time=sum(dur)" : "time=busy"},
                {.group_by = PFW_THREAD_KEYS, .aggregates = "most=max(time)"});

    for (size_t row = 0; row < times->row_count; row++) {
        const pfw_job_thread *thread = pfw_job_thread_of(job, times, row);

        if (thread && thread->is_main)
            time_ns += pfw_answer_number(job, times, "most", row);
    }
    return time_ns;
}

const char *pfw_describe_loop(pfw_job *job)
{
    static const struct {
        pfw_roles roles;
        const char *label;
    } parts[] = {{PFW_ROLES_OF_COMPUTE, "compute"},
                 {PFW_ROLE(COMMUNICATION), "communication"},
                 {PFW_ROLE(WAIT), "waiting for data"}};
    const pfw_roles wholes = PFW_ROLE(STEP) | (job->selects_starts ? 0 : PFW_ROLE(EPOCH));
    const char *shares = "";

    /* A selection can hold a part without the whole. */
    if (!(job->reporter->roles & wholes))
        return NULL;

    double loop_ns = time_in(job, wholes | PFW_ROLE(WAIT));

    for (size_t at = 0; loop_ns > 0 && at < PFW_COUNT_OF(parts); at++) {
        double share = time_in(job, parts[at].roles) / loop_ns;

        if (share > 0 && share <= 1)
            shares = PFW_SAY(job, "%s%s%s %s", shares, *shares ? ", " : "",
                             share < 0.005 ? "under 1%" : PFW_SAY(job, "%.0f%%", 100 * share),
                             parts[at].label);
    }
    return *shares
               ? PFW_SAY(job, "%s: %s.",
                         job->reporter->run->options.phases ? "Time in the loop" : "Training time",
                         shares)
               : NULL;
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

    const pfw_table *ops = PFW_ASK(
        job,
        {.where = "has(op)",
         .group_by = "op," PFW_THREAD_KEYS,
         .aggregates = has_window(job) ? "time=busy,bytes=coalesce(bandwidth * busy, sum(size))"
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
