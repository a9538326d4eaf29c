/* Ranks wait for batches. */
#include "report/diagnose/rules.h"

/* Every loop waits for its first batch while workers start. So a rank's longest wait does not count
 * towards the share that a finding needs, up to this time. */
#define START_UP "100ms"

#define WORK_ROLES                                                                                 \
    (PFW_ROLES_OF_COMPUTE | PFW_ROLE(STEP) | PFW_ROLE(COMMUNICATION) | PFW_ROLES_OF_CHECKPOINT)

typedef struct {
    const pfw_job_thread *worst;
    double worst_ns;
    double sum_ns;
    double served_ns;
    size_t count;
} waiting;

static waiting add_up(const pfw_job *job)
{
    waiting all = {0};

    for (size_t at = 0; at < job->threads.count; at++) {
        const pfw_job_thread *thread = &job->threads.items[at];
        double time_ns = PFW_MAX(thread->waiting_ns - thread->explained_waiting_ns, 0);

        if (!thread->is_main || thread->waiting_ns == 0)
            continue;
        all.sum_ns += time_ns;
        all.served_ns += thread->served_ns;
        all.count++;
        if (time_ns > all.worst_ns) {
            all.worst = thread;
            all.worst_ns = time_ns;
        }
    }
    return all;
}

/* Workers load samples too, and that is no wait. */
static const char *test_waits(pfw_job *job)
{
    bool has_waits = job->reporter->roles & PFW_ROLE(WAIT);

    return pfw_test_roles(job,
                          job->has_workers && has_waits ? PFW_ROLE(WAIT) : PFW_ROLES_OF_WAITING);
}

static const char *advise(const pfw_job *job, bool is_io)
{
    if (!job->has_workers && job->reporter->roles & PFW_ROLES_OF_LOADING)
        return "The loop loads its own batches: move that to workers that prefetch.";
    return is_io ? "Put the data on faster storage or cache it, or add workers."
                 : "Add workers, prefetch more batches, or do that work once before training.";
}

/* With workers, the self time of a wait is no work. */
static const pfw_table *ask_for_cause(pfw_job *job, const char *loading, const char *waits)
{
    const char *own = job->has_workers ? NULL : pfw_test_roles(job, PFW_ROLES_OF_WAITING);
    static const pfw_table nothing = {0};

    if (job->is_silent)
        return &nothing;
    return PFW_ASK(job,
                   {.where = pfw_test_except(job, loading, job->has_workers ? waits : NULL),
                    .group_by = "name,op",
                    .aggregates = PFW_SAY(job, "time=sum(self),waits=sum(%s)", own ? own : "0"),
                    .having = "time > 0",
                    PFW_FIRST(1)});
}

static const char *describe_cause(pfw_job *job, const char *name)
{
    return name ? PFW_SAY(job, " In loading, %s has the most self time.", name) : "";
}

/* A loop's waits and its own loading share a row, whose time on a rank is the finding's. */
static const char *show_names(pfw_job *job, const char *test, const pfw_table *cause)
{
    const char *label = pfw_answer_number(job, cause, "waits", 0) > 0
                            ? PFW_SAY(job, "%s, with all waits", pfw_answer_text(cause, "name", 0))
                            : "waits for batches";

    return PFW_COMMAND(job,
                       {.where = test,
                        .group_by = PFW_SAY(job, "part=if(%s, %s, name),%s", test_waits(job),
                                            pfw_quoted(job, label), pfw_job_owner(job)),
                        .aggregates = "time=busy,own=sum(self)"},
                       {.group_by = "part",
                        .aggregates = "self=sum(own),most_on_a_rank=max(time)",
                        PFW_FIRST(PFW_EVIDENCE_ROWS)});
}

static void report(pfw_job *job, const waiting *all, bool is_alone)
{
    const char *waits = pfw_test_roles(job, PFW_ROLE(WAIT));
    const char *loading =
        pfw_test_unclaimed(job, pfw_test_within(job, PFW_ROLES_OF_LOADING | PFW_ROLE(WAIT)));
    const pfw_table *cause = ask_for_cause(job, loading, waits);
    bool is_aggregated = pfw_run_describe(job->reporter->run)->aggregated_calls > 0;
    const char *name = is_aggregated ? NULL : pfw_answer_text(cause, "name", 0);
    const char *who = is_alone         ? PFW_SAY(job, "%s waits", pfw_job_who(job, all->worst))
                      : all->count > 1 ? "ranks wait up to"
                                       : "the job waits";

    if (is_alone)
        pfw_job_blame(job, all->worst, all->worst_ns);
    pfw_job_find(
        job, (pfw_finding){"input-bound", all->worst_ns, is_alone ? all->worst : NULL, .name = name,
                           .what = PFW_SAY(
                               job, "Input-bound: %s %s for batches%s.%s", who,
                               pfw_job_share(job, all->worst_ns),
                               all->worst->explained_waiting_ns > 0 ? ", other findings aside" : "",
                               describe_cause(job, name)),
                           .advice = advise(job, pfw_answer_text(cause, "op", 0) != NULL),
                           .command = name ? show_names(job, loading, cause)
                                           : PFW_COMMAND(job, {.where = test_waits(job),
                                                               .group_by = pfw_job_owner(job),
                                                               .aggregates = "busy,count",
                                                               PFW_FIRST(PFW_EVIDENCE_ROWS)})});
}

/* The self times inside a rank's work add up to the time that it covers. */
static const char *show_exposed(pfw_job *job, const char *name)
{
    const char *work = pfw_test_within(job, WORK_ROLES);
    const char *cause = name ? PFW_SAY(job, ",self_of_cause=sum(if(name == %s and not (%s), self))",
                                       pfw_quoted(job, name), work)
                             : "";

    return PFW_COMMAND(
        job, {.where = pfw_test_within(job, WORK_ROLES | PFW_ROLES_OF_LOADING),
              .group_by = "rank",
              .aggregates = PFW_SAY(
                  job,
                  "work_or_loading=busy,work=sum(if(%s, self, 0)),only_loading=work_or_loading - "
                  "work,self_of_loading=sum(self) - work%s",
                  work, cause),
              PFW_FIRST(PFW_EVIDENCE_ROWS)});
}

/* Older tracers record no waits. There a rank waits, at most, while it loads and does nothing else.
 */
static void judge_exposed_loading(pfw_job *job)
{
    const char *work = pfw_test_roles(job, WORK_ROLES);
    const char *both = pfw_test_either(job, work, pfw_test_roles(job, PFW_ROLES_OF_LOADING));
    pfw_stage by_rank = {.where = both, .group_by = "rank", .aggregates = "busy"};
    const pfw_stage mean = {.aggregates = "time=mean(busy)"};
    double time_ns = pfw_answer_number(job, PFW_ASK(job, by_rank, mean), "time", 0);

    by_rank.where = work;
    time_ns -= pfw_answer_number(job, PFW_ASK(job, by_rank, mean), "time", 0);
    pfw_job_checked(job, "loading that compute does not hide");
    if (!pfw_job_matters(job, time_ns))
        return;

    const char *loading = pfw_test_within(job, PFW_ROLES_OF_LOADING);
    const pfw_table *cause = ask_for_cause(job, loading, NULL);

    pfw_job_find(job,
                 (pfw_finding){
                     "input-bound", time_ns, .name = pfw_answer_text(cause, "name", 0),
                     .what = PFW_SAY(
                         job, "Input-bound: for %s, workers load batches while nothing computes.%s",
                         pfw_job_share(job, time_ns),
                         describe_cause(job, pfw_answer_text(cause, "name", 0))),
                     .advice = advise(job, pfw_answer_text(cause, "op", 0) != NULL),
                     .command = show_exposed(job, pfw_answer_text(cause, "name", 0))});
}

/* True too where there are no workers. */
static bool loads_longer(const waiting *all)
{
    double others_ns = (all->served_ns - all->worst->served_ns) / (double)(all->count - 1);

    return all->worst->served_ns >= PFW_SLOW_WORKERS_FACTOR * others_ns;
}

static double start_up_ns(pfw_job *job)
{
    const pfw_table *mean = PFW_ASK(
        job,
        {.where = test_waits(job), .group_by = PFW_THREAD_KEYS, .aggregates = "longest=max(dur)"},
        {.aggregates = "time=mean(if(longest < " START_UP ", longest, " START_UP "))"});

    return pfw_answer_number(job, mean, "time", 0);
}

/* The worst of many ranks passes the line by chance when all are near it. So one rank is named only
 * for what it waits beyond the others. */
void pfw_rule_input_bound(pfw_job *job)
{
    waiting all = add_up(job);

    if (all.count > 0)
        pfw_job_checked(job, "waits for batches");
    else if (job->has_workers && job->reporter->roles & PFW_ROLES_OF_COMPUTE)
        judge_exposed_loading(job);
    else if (pfw_selects_profile(job->reporter) && !(job->reporter->roles & PFW_ROLES_OF_WAITING) &&
             !job->reporter->options->selection)
        pfw_job_unchecked(
            job, "waits for batches",
            "no span is a DataLoader's; name the job's own with --phase waiting=NAME");
    if (!all.worst || !pfw_job_matters(job, all.worst_ns))
        return;

    double start_ns = start_up_ns(job);
    double others_ns = (all.sum_ns - all.worst_ns) / (double)PFW_MAX(all.count - 1, 1);

    if (all.count > 1 && !pfw_job_matters(job, others_ns - start_ns) &&
        pfw_job_matters(job, all.worst_ns - others_ns - start_ns))
        report(job, &all, loads_longer(&all));
    else if (pfw_job_matters(job, all.sum_ns / (double)all.count - start_ns))
        report(job, &all, false);
    else
        pfw_job_remark(job, PFW_SAY(job,
                                    "Waits for batches take up to %s, but less than %.0f%% for the "
                                    "average rank after its first batch, so they do not count.",
                                    pfw_job_share(job, all.worst_ns), 100 * PFW_LEAST_SHARE));
}
