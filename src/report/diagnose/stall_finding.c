#include "report/diagnose/stall_finding.h"

#include "report/diagnose/rules.h"
#include "report/gpu/sentences.h"

/* A call that begins in this share of the wall time, and in no epoch or step, is start-up. */
#define START_UP_SHARE 0.01

/* ", epoch 2, step 7", as far as the row has those. */
static const char *describe_periods(pfw_job *job, const pfw_table *calls, size_t row)
{
    static const char *const periods[] = {"epoch", "step"};
    const char *text = "";

    for (size_t at = 0; at < PFW_COUNT_OF(periods); at++)
        if (pfw_answer_cell(calls, periods[at], row) != PFW_MISSING)
            text = PFW_SAY(job, "%s, %s %lld", text, periods[at],
                           (long long)pfw_answer_cell(calls, periods[at], row));
    return text;
}

/* A selection may begin anywhere in the run. */
static int64_t job_start_ns(const pfw_job *job)
{
    return job->reporter->options->selection ? pfw_run_describe(job->reporter->run)->origin_ns
                                             : job->recorded.begin_ns;
}

static bool precedes_loop(pfw_job *job, const pfw_table *calls, size_t row)
{
    const char *loop = pfw_test_roles(job, PFW_ROLES_OF_COMPUTE | PFW_ROLE(WAIT) | PFW_ROLE(STEP));

    if (!loop || job->reporter->options->selection)
        return false;
    return pfw_answer_cell(calls, "end", row) <=
           pfw_answer_cell(PFW_ASK(job, {.where = loop, .aggregates = "first=min(ts)"}), "first",
                           0);
}

static double since_start_ns(const pfw_job *job, const pfw_table *calls, size_t row)
{
    return (double)((pfw_wide)pfw_answer_cell(calls, "ts", row) - job_start_ns(job));
}

/* No thread has a second such call, and the last comes before the job's work. */
static bool is_start_up(pfw_job *job, const pfw_stall_cost *cost)
{
    size_t last = 0;

    for (size_t row = 0; row < cost->calls->row_count; row++)
        if (pfw_answer_cell(cost->calls, "ts", row) > pfw_answer_cell(cost->calls, "ts", last))
            last = row;
    return cost->most_per_thread == 1 && !*describe_periods(job, cost->calls, last) &&
           (since_start_ns(job, cost->calls, last) <= START_UP_SHARE * job->wall_ns ||
            precedes_loop(job, cost->calls, last));
}

/* A test of the loop's waits during a worker's longest call. NULL if that is no worker's. */
static const char *test_held_waits(pfw_job *job, const pfw_stall_cost *cost)
{
    const pfw_job_thread *loop = pfw_job_thread_of(job, cost->calls, cost->worst_row)->serves;

    if (!loop)
        return NULL;
    return pfw_test_both(
        job,
        pfw_test_both(job, pfw_test_roles(job, PFW_ROLES_OF_WAITING), pfw_test_thread(job, loop)),
        PFW_SAY(job, "end > %s and ts < %s",
                pfw_timestamp_literal(job, pfw_answer_cell(cost->calls, "ts", cost->worst_row)),
                pfw_timestamp_literal(job, pfw_answer_cell(cost->calls, "end", cost->worst_row))));
}

/* A worker prefetches, so the step that it holds up is later than the one in which its call began.
 */
static const char *describe_place(pfw_job *job, const pfw_stall_cost *cost, const char *waits)
{
    const char *who = pfw_job_who(job, pfw_job_thread_of(job, cost->calls, cost->worst_row));
    const char *begun = describe_periods(job, cost->calls, cost->worst_row);
    const char *held = waits ? describe_periods(job,
                                                PFW_ASK(job, {.where = waits,
                                                              .fields = "epoch,step,dur",
                                                              .sort = "-dur",
                                                              PFW_FIRST(1)}),
                                                0)
                             : "";

    if (!*held || strcmp(held, begun) == 0)
        return PFW_SAY(job, "%s%s", who, begun);
    return PFW_SAY(job, "%s%s, in a worker; the loop waited for it in%s", who, begun, held + 1);
}

static const char *describe_call(pfw_job *job, const pfw_suspect *self, const pfw_stall_cost *cost,
                                 const char *waits)
{
    const char *file = pfw_answer_text(cost->calls, "file", cost->worst_row);
    double self_ns = pfw_answer_number(job, cost->calls, "self", cost->worst_row);
    bool is_on_gpu = PFW_ROLES_OF_GPU & 1U << self->role;

    return PFW_SAY(job, "%s%s%s took %s%s (%s)",
                   is_on_gpu ? pfw_short_kernel_name(job->reporter, self->name) : self->name,
                   file ? " of " : "", file ? file : "", pfw_human_time(self_ns).text,
                   is_on_gpu                    ? " on the GPU"
                   : pfw_role_is_io(self->role) ? ""
                                                : " of self time",
                   describe_place(job, cost, waits));
}

static const char *describe_stall(pfw_job *job, const pfw_suspect *self, const pfw_stall_cost *cost,
                                  const char *call)
{
    const char *share = pfw_job_share(job, cost->time_ns);

    if (self->usual_ns > 0)
        call = PFW_SAY(job, "%s, where it usually takes %s", call,
                       pfw_human_time(self->usual_ns).text);
    if (cost->count == 1)
        return PFW_SAY(job, "Stall: one %s. It holds the job up for %s.", call, share);
    return PFW_SAY(job, "Stall: %s. %zu such calls hold the job up for %s.", call, cost->count,
                   share);
}

static const char *describe_start_up(pfw_job *job, const pfw_stall_cost *cost, const char *call)
{
    return PFW_SAY(job,
                   "Slow start-up: %s, %s into the run. It is paid once, and delays the job by %s.",
                   call, pfw_human_time(since_start_ns(job, cost->calls, cost->worst_row)).text,
                   pfw_job_share(job, cost->time_ns));
}

static const char *advise(const pfw_job *job, pfw_role role)
{
    if (role == PFW_ROLE_SYNC || role == PFW_ROLE_WRITE)
        return "See whether the storage was busy or full just then, or had many earlier writes to "
               "flush; write in the background, or to a local disk.";
    if (role == PFW_ROLE_READ || role == PFW_ROLE_COPY)
        return "See whether the file was on cold or remote storage, or its server was busy just "
               "then; stage or prefetch it.";
    if (pfw_role_is_io(role))
        return "See whether the file system's metadata server was busy just then, or the file or "
               "its folder is very large.";
    if (role == PFW_ROLE_COMMUNICATION)
        return job->reporter->options->selection
                   ? "Every selected rank waited in it, so look at the other ranks, and then at "
                     "the network."
                   : "Every rank waited in it, so look at the network at that time.";
    if ((PFW_ROLE(NONE) | PFW_ROLE(OPERATOR) | PFW_ROLES_OF_GPU) & 1U << role)
        return "See whether it had more work than usual, or what it waited for.";
    return "Look for a pause in the process at that time: garbage collection, compilation, paging "
           "or a lock.";
}

pfw_finding pfw_stall_finding(pfw_job *job, const pfw_suspect *self, const pfw_stall_cost *cost,
                              const char *test)
{
    const pfw_table *calls = cost->calls;
    const char *waits = test_held_waits(job, cost);
    const char *call = describe_call(job, self, cost, waits);
    bool is_once = is_start_up(job, cost);

    return (pfw_finding){
        "stall",
        cost->time_ns,
        pfw_job_thread_of(job, calls, cost->worst_row),
        .epoch = &pfw_column_named(calls, "epoch")->cells[cost->worst_row],
        .step = &pfw_column_named(calls, "step")->cells[cost->worst_row],
        .name = self->name,
        .file = pfw_answer_text(calls, "file", cost->worst_row),
        .what =
            is_once ? describe_start_up(job, cost, call) : describe_stall(job, self, cost, call),
        .advice = is_once ? "It weighs less in a longer run; if runs are this short, see what it "
                            "loads or waits for."
                          : advise(job, self->role),
        .command = PFW_COMMAND(
            job, {.where = pfw_test_either(job, test, waits),
                  .fields = PFW_SAY(job, "start,self,name,%s,epoch,step,file", pfw_job_owner(job)),
                  .sort = "-self",
                  PFW_FIRST(PFW_EVIDENCE_ROWS)})};
}
