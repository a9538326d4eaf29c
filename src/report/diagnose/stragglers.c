/* Some ranks keep the others waiting, step after step: straggler and slow-host. */
#include "report/diagnose/gpus.h"
#include "report/diagnose/references.h"
#include "report/diagnose/rules.h"
#include "report/gpu/sentences.h"

/* A host is slow if this share of its ranks are at least half as far behind as its worst. */
#define SLOW_HOST_SHARE 0.75

/* The cost of making calls counts as the self time of their caller. So an I/O finding explains a
 * lag there, or in work that is not traced, if its own time is this share of the lag. */
#define EXPLAINED_SHARE 0.25

/* Other findings make a straggler of a rank that they cost this many times what they do the median.
 */
#define BLAMED_FACTOR 2

enum {
    MOST_FINDINGS = 8
};

static void drop_explained(pfw_job *job, pfw_lag *lags)
{
    double least_io_ns = job->wall_ns;

    for (size_t at = 0; at < job->threads.count; at++)
        if (job->threads.items[at].is_main)
            least_io_ns = PFW_MIN(least_io_ns, job->threads.items[at].explained_io_ns);
    for (size_t at = 0; at < job->threads.count; at++) {
        const pfw_job_thread *thread = &job->threads.items[at];
        bool is_in_caller =
            lags[at].role == PFW_ROLE_COMMUNICATION ||
            (lags[at].role == PFW_ROLE_WAIT && thread->explained_waiting_ns > 0) ||
            (lags[at].name && thread->io_caller && strcmp(lags[at].name, thread->io_caller) == 0);

        if (is_in_caller &&
            thread->explained_io_ns - least_io_ns >= EXPLAINED_SHARE * lags[at].time_ns)
            lags[at].time_ns = 0;
    }
}

static bool lags_too(const pfw_lag *lag, const pfw_lag *worst)
{
    return lag->behind_ns >= worst->behind_ns / 2 || lag->time_ns > 0;
}

/* By thread, the next of its host, in a circle. NULL if memory is short. */
static size_t *link_hosts(pfw_job *job)
{
    size_t *next = pfw_for_each_thread(job, sizeof *next);
    size_t *firsts = pfw_for_each_thread(job, sizeof *firsts);
    pfw_dictionary hosts = {0};

    for (size_t at = 0; next && firsts && at < job->threads.count; at++) {
        size_t known = hosts.keys.count;
        uint32_t host = pfw_number_cells(&hosts, &job->threads.items[at].host, 1);

        job->reporter->failed |= host == PFW_NO_ID;
        if (host == PFW_NO_ID)
            break;
        if (host == known)
            firsts[host] = at;
        next[at] = next[firsts[host]];
        next[firsts[host]] = at;
    }
    pfw_dictionary_free(&hosts);
    return job->reporter->failed ? NULL : next;
}

/* The number of ranks of the worst one's host, if that is slow as a whole; else 0. */
static size_t count_slow_host(const pfw_job *job, const pfw_lag *lags, const size_t *next_on_host,
                              size_t worst)
{
    size_t ranks = 0;
    size_t slow = 0;
    size_t at = worst;

    if (job->threads.items[worst].host == PFW_MISSING)
        return 0;
    do {
        ranks += job->threads.items[at].is_main;
        slow += job->threads.items[at].is_main && lags_too(&lags[at], &lags[worst]);
    } while ((at = next_on_host[at]) != worst);
    return ranks > 1 && ranks < job->main_count && (double)slow >= SLOW_HOST_SHARE * (double)ranks
               ? ranks
               : 0;
}

/* A rank that waits longer for batches has slower workers. Sets the name in which they differ. */
static void follow_to_workers(pfw_job *job, const pfw_job_thread *thread, pfw_lag *lag)
{
    const pfw_table *top =
        PFW_ASK(job,
                {.where = pfw_test_unclaimed(job, pfw_test_within(job, PFW_ROLES_OF_LOADING)),
                 .group_by = "cat,name,rank",
                 .aggregates = "time=sum(self)"},
                {.group_by = "cat,name",
                 .aggregates = PFW_SAY(
                     job, "own=sum(if(%s, time, 0)),usual=if(count > 1, %s(time), 0)",
                     pfw_test_equal(job, "rank", thread->rank), lag->is_of_most ? "min" : "p50"),
                 .having = "own > usual",
                 .sort = "-own - usual",
                 PFW_FIRST(1)});

    if (top->row_count == 0)
        return;
    lag->name = pfw_answer_text(top, "name", 0);
    lag->test =
        pfw_test_both(job, pfw_test_name(job, top, 0), pfw_test_within(job, PFW_ROLES_OF_LOADING));
    lag->own_ns = pfw_answer_number(job, top, "own", 0);
    lag->usual_ns = pfw_answer_number(job, top, "usual", 0);
}

static const char *describe_difference(pfw_job *job, const pfw_job_thread *thread,
                                       const pfw_lag *lag)
{
    bool is_untraced = lag->role == PFW_ROLE_COMMUNICATION;
    const char *usual = lag->is_of_most        ? "a fast"
                        : job->main_count == 2 ? "the other"
                                               : "the median";

    if (lag->role == PFW_ROLE_GPU_COMPUTE)
        return PFW_SAY(job, "The GPU of %s computes for %s, against %s for %s rank%s%s.",
                       pfw_job_who(job, thread), pfw_human_time(lag->own_ns).text,
                       pfw_human_time(lag->usual_ns).text, usual,
                       lag->name ? "; the kernel that differs most is " : "",
                       lag->name ? pfw_short_kernel_name(job->reporter, lag->name) : "");
    return PFW_SAY(job, "The %stime of %s in %s is %s, against %s for %s rank%s.",
                   is_untraced || strcmp(pfw_lag_measure(job), "self") != 0 ? "" : "self ",
                   pfw_job_who(job, thread), lag->name, pfw_human_time(lag->own_ns).text,
                   pfw_human_time(lag->usual_ns).text, usual,
                   is_untraced ? ", so it comes late from work that is not traced" : "");
}

static const char *show_difference(pfw_job *job, const pfw_lag *lag)
{
    bool is_untraced = lag->role == PFW_ROLE_COMMUNICATION;
    const char *test = pfw_test_outside_checkpoints(job, lag->test);

    if (lag->role == PFW_ROLE_GPU_COMPUTE)
        return PFW_COMMAND(
            job,
            {.where = lag->test, .group_by = pfw_gpu_keys(job), .aggregates = "time=busy,count"});
    return PFW_COMMAND(
        job, {.where = is_untraced ? lag->test : test,
              .group_by = PFW_SAY(job, "%s,host", pfw_job_owner(job)),
              .aggregates = is_untraced ? "time=busy,count"
                                        : PFW_SAY(job, "time=sum(%s),count", pfw_lag_measure(job)),
              .sort = is_untraced ? "time" : NULL});
}

static void report(pfw_job *job, const pfw_job_thread *thread, pfw_lag lag, size_t host_ranks)
{
    const char *host = pfw_job_text(job, thread->host);
    bool is_loading = (PFW_ROLES_OF_LOADING | PFW_ROLE(WAIT)) & 1U << lag.role;

    if (lag.role == PFW_ROLE_WAIT && job->has_workers && job->has_ranks)
        follow_to_workers(job, thread, &lag);
    if (lag.role == PFW_ROLE_GPU_COMPUTE && job->has_ranks)
        lag.name = pfw_find_slower_kernel(job, thread->rank, lag.is_of_most);

    pfw_finding finding = {"straggler", lag.time_ns, thread,
                           .name = lag.role == PFW_ROLE_COMMUNICATION ? NULL : lag.name,
                           .command = show_difference(job, &lag)};
    const char *often =
        lag.role == PFW_ROLE_GPU_COMPUTE || lag.has_few_calls ? "" : "step after step, ";
    const char *share = pfw_job_share(job, lag.time_ns);
    const char *difference = describe_difference(job, thread, &lag);

    finding.what = PFW_SAY(job, "Straggler: %s%s falls behind the %s, by %s in all. %s", often,
                           pfw_job_who(job, thread),
                           lag.is_of_most         ? "fast ranks"
                           : job->main_count == 2 ? "other"
                                                  : "others",
                           share, difference);
    finding.advice = is_loading
                         ? "See whether its samples are larger, or its workers short of cores."
                         : "See whether it has more work, or a slower or shared device.";
    if (host_ranks) {
        finding.kind = "slow-host";
        finding.place = NULL;
        finding.host = host;
        finding.what = PFW_SAY(job,
                               "Slow host: %sthe %zu ranks of %s fall behind the "
                               "others, by up to %s in all. %s",
                               often, host_ranks, host, share, difference);
        finding.advice = "Look for throttling or other processes on it, or run without it.";
    }
    if (lag.is_of_most)
        finding.advice = PFW_SAY(
            job, "%s Most ranks lag, so see too whether the rest have less to do.", finding.advice);
    pfw_job_find(job, finding);
}

static void mark(pfw_job_thread *thread, const pfw_lag *lag, double time_ns)
{
    thread->lag_ns = PFW_MAX(thread->lag_ns, time_ns);
    thread->slower_name = lag->role == PFW_ROLE_COMMUNICATION ? NULL : lag->name;
}

/* These are stragglers, but no finding. */
static void mark_the_rest(pfw_job *job, const pfw_lag *lags)
{
    for (size_t at = 0; lags && at < job->threads.count; at++)
        if (lags[at].is_large && lags[at].time_ns * 100 > PFW_NOTICEABLE_PERCENT * job->wall_ns)
            mark(&job->threads.items[at], &lags[at], lags[at].time_ns);
}

/* A rank whose lag lies in loading is not called input-bound as well. */
static void explain(pfw_job_thread *thread, pfw_lag *lag, pfw_role cause)
{
    if ((PFW_ROLES_OF_LOADING | PFW_ROLES_OF_IO | PFW_ROLE(WAIT)) & 1U << cause)
        thread->explained_waiting_ns += PFW_MAX(lag->time_ns, lag->behind_ns);
    lag->time_ns = 0;
}

/* Marks the worst rank or, on a slow host, those that lag with it. */
static void account_for(pfw_job *job, pfw_lag *lags, const size_t *next_on_host, size_t worst,
                        bool is_slow_host)
{
    size_t at = worst;

    do {
        pfw_job_thread *thread = &job->threads.items[at];

        thread->is_on_slow_host = is_slow_host;
        if (lags_too(&lags[at], &lags[worst]))
            mark(thread, &lags[at], PFW_MAX(lags[at].time_ns, lags[at].behind_ns));
        explain(thread, &lags[at], lags[worst].role);
    } while (is_slow_host && (at = next_on_host[at]) != worst);
}

static int by_longest_lag(const void *a, const void *b)
{
    const pfw_lag *first = *(const pfw_lag *const *)a;
    const pfw_lag *second = *(const pfw_lag *const *)b;

    return first->time_ns != second->time_ns ? PFW_COMPARE(second->time_ns, first->time_ns)
                                             : PFW_COMPARE(first, second);
}

/* Gives the number of findings. */
static size_t report_all(pfw_job *job, pfw_lag *lags)
{
    const pfw_lag **order =
        lags ? (const pfw_lag **)pfw_for_each_thread(job, sizeof(void *)) : NULL;
    const size_t *next_on_host = order ? link_hosts(job) : NULL;
    size_t count = 0;

    if (!next_on_host)
        return 0;
    drop_explained(job, lags);
    for (size_t at = 0; at < job->threads.count; at++)
        order[at] = &lags[at];
    qsort((void *)order, job->threads.count, sizeof(void *), by_longest_lag);
    for (size_t place = 0; place < job->threads.count; place++) {
        size_t worst = (size_t)(order[place] - lags);

        if (!pfw_job_matters(job, lags[worst].time_ns))
            continue;

        size_t host_ranks = count_slow_host(job, lags, next_on_host, worst);

        if (count++ < MOST_FINDINGS)
            report(job, &job->threads.items[worst], lags[worst], host_ranks);
        account_for(job, lags, next_on_host, worst, host_ranks > 0);
    }
    mark_the_rest(job, lags);
    if (count > MOST_FINDINGS)
        pfw_reporter_note(job->reporter, PFW_NOTE_METHOD,
                          "Only the worst %d of %zu slow ranks and hosts are listed.",
                          MOST_FINDINGS, count);
    return count;
}

/* Spans of the job's own, where no span has a role. A job that has only calls is told nothing. */
static bool has_only_own_spans(const pfw_reporter *reporter)
{
    const pfw_table *totals = reporter->totals;

    if (reporter->options->selection || reporter->roles & (PFW_ROLE(READ) - PFW_ROLE(ROOT)))
        return false;
    for (size_t row = 0; row < totals->row_count; row++)
        if (pfw_totals_role(reporter, row) == PFW_ROLE_NONE &&
            pfw_reporter_wide(reporter, pfw_cell_at(totals, PFW_TOTALS_SUM_DUR, row)) > 0)
            return true;
    return false;
}

/* Unless work and waits are known apart, a rank's lag in one name is offset in another. */
static void note_checks(pfw_job *job)
{
    const pfw_roles roles = job->reporter->roles;

    job->has_compared_ranks =
        roles & PFW_ROLE(COMMUNICATION) ||
        (roles & (PFW_ROLES_OF_COMPUTE | PFW_ROLE(OPERATOR)) && !job->has_offset_lag);
    if (job->has_compared_ranks)
        pfw_job_checked(job, "stragglers");
    else if (!has_only_own_spans(job->reporter))
        pfw_job_unchecked(job, "stragglers",
                          "no selected span is known as one in which ranks wait for each other; "
                          "name those with --phase communication=NAME");
}

static void remark_on_communication(pfw_job *job)
{
    for (size_t at = 0; at < job->threads.count; at++) {
        if (pfw_job_matters(job, job->threads.items[at].communication_ns)) {
            pfw_job_remark(job, "Time in communication counts only where one rank or call keeps "
                                "the others waiting.");
            return;
        }
    }
}

static bool find_stragglers(pfw_job *job)
{
    /* Ranks that have nothing in common but I/O calls do not wait for each other, as far as is
     * known. */
    if (pfw_has_only_calls(job)) {
        job->has_compared_ranks = job->reporter->roles & PFW_ROLES_OF_IO;
        mark_the_rest(job, pfw_lags_in_work(job));
        return false;
    }
    if (report_all(job, pfw_lags_on_gpus(job)))
        return true;

    /* Where only GPUs compute, the time of a call is mostly a wait for its GPU. */
    if (job->usages.count > 1 && !(job->reporter->roles & PFW_ROLES_OF_COMPUTE)) {
        job->has_compared_ranks = job->reporter->roles & PFW_ROLE(GPU_COMPUTE);
        if (job->has_compared_ranks)
            pfw_job_checked(job, "stragglers by GPU time");
        return false;
    }
    if (report_all(job, pfw_lags_in_work(job)) || report_all(job, pfw_lags_in_steps(job)) ||
        report_all(job, pfw_lags_in_collectives(job)))
        return true;
    note_checks(job);
    return false;
}

void pfw_rule_straggler(pfw_job *job)
{
    bool is_open = job->main_count > 1 && !find_stragglers(job);

    remark_on_communication(job);
    if (has_only_own_spans(job->reporter))
        pfw_job_unchecked(job,
                          is_open ? "stragglers, checkpoints or waits for batches"
                                  : "checkpoints or waits for batches",
                          "none of the job's own spans has a role; give them theirs, as in --phase "
                          "step=NAME,communication=NAME,checkpoint=NAME");
}

static void mark_the_blamed(pfw_job *job)
{
    double *blamed_ns = pfw_for_each_thread(job, sizeof *blamed_ns);

    if (!blamed_ns)
        return;
    for (size_t at = 0; at < job->threads.count; at++)
        blamed_ns[at] = job->threads.items[at].blamed_ns;
    pfw_refer_to_all(job);

    double usual_ns = pfw_median_of_references(job, blamed_ns);

    for (size_t at = 0; at < job->threads.count; at++)
        if (blamed_ns[at] >= BLAMED_FACTOR * usual_ns &&
            pfw_job_matters(job, blamed_ns[at] - usual_ns))
            job->threads.items[at].lag_ns += blamed_ns[at] - usual_ns;
}

static bool is_named(const pfw_job *job, const pfw_job_thread *thread)
{
    for (size_t at = 0; at < job->findings.count; at++) {
        const pfw_job_thread *place = job->findings.items[at].place;

        if (place && pfw_job_main_of(job, place->rank, place->owner) == thread)
            return true;
    }
    return thread->is_on_slow_host;
}

static void mention_unnamed(pfw_job *job, const pfw_job_thread *worst, size_t count)
{
    const char *name = worst->slower_name;
    const char *who = pfw_job_who(job, worst);
    const char *subject =
        count == 1 ? PFW_SAY(job, "One straggler has no finding of its own: %s", who)
                   : PFW_SAY(job, "%zu stragglers have no finding of their own. The worst, %s,",
                             count, who);

    pfw_job_mention(job, PFW_SAY(job, "%s falls behind by %s%s%s.", subject,
                                 pfw_job_share(job, worst->lag_ns), name ? ", mostly in " : "",
                                 name ? name : ""));
}

/* Settles who the stragglers are, for every report, and tells of those that no finding names. */
void pfw_rule_other_stragglers(pfw_job *job)
{
    const pfw_job_thread *worst = NULL;
    size_t unnamed = 0;
    bool has_any = false;

    if (job->main_count < 2)
        return;
    mark_the_blamed(job);
    for (size_t at = 0; at < job->threads.count; at++) {
        const pfw_job_thread *thread = &job->threads.items[at];

        if (!thread->is_main || thread->lag_ns <= 0)
            continue;
        has_any = true;
        if (!is_named(job, thread) && (!unnamed++ || thread->lag_ns > worst->lag_ns))
            worst = thread;
    }
    if (worst)
        mention_unnamed(job, worst, unnamed);
    job->has_compared_ranks |= has_any;
    job->uneven_work = has_any ? NULL : job->uneven_work;
    if (job->uneven_work)
        pfw_job_mention(job, job->uneven_work);
}
