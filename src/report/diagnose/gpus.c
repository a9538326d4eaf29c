#include "report/diagnose/gpus.h"

#include "report/diagnose/references.h"
#include "report/diagnose/rules.h"
#include "report/gpu/sentences.h"
#include "sketch/percentile.h"

/* It names few kernels, where a test of the role would name all that compute. */
static const char *test_compute(pfw_job *job)
{
    return pfw_test_except(job, pfw_test_roles(job, PFW_ROLES_OF_GPU),
                           pfw_test_roles(job, PFW_ROLES_OF_GPU & ~PFW_ROLE(GPU_COMPUTE)));
}

/* The lower one, which is a sound GPU's when half are late. */
static double median_idle_ns(pfw_job *job)
{
    size_t count = job->usages.count;
    pfw_pair *times = pfw_arena_array(&job->reporter->scratch, count, sizeof *times);

    for (size_t at = 0; times && at < count; at++)
        times[at] = (pfw_pair){.key = job->usages.items[at].idle_ns, .weight = 1};
    job->reporter->failed |= !times;
    return times ? (double)pfw_select_rank(times, count, (count + 1) / 2) : 0;
}

const char *pfw_find_slower_kernel(pfw_job *job, pfw_cell rank, bool is_of_most)
{
    const pfw_table *top = PFW_ASK(
        job, {.where = test_compute(job), .group_by = "name,rank", .aggregates = "time=sum(dur)"},
        {.group_by = "name",
         .aggregates = PFW_SAY(job, "more=sum(if(%s, time, 0)) - if(count > 1, %s(time), 0)",
                               pfw_test_equal(job, "rank", rank), is_of_most ? "min" : "p50"),
         .having = "more > 0",
         PFW_FIRST(1)});

    return pfw_answer_text(top, "name", 0);
}

/* Only ranks with a GPU take part. The arrays are by thread. */
static void compare_gpus(pfw_job *job, const double *compute_ns, const double *events,
                         pfw_lag *lags)
{
    bool is_of_most = job->reference_count < job->main_count;
    const char *test = test_compute(job);

    for (size_t at = 0; at < job->threads.count; at++)
        job->threads.items[at].is_reference &= events[at] > 0 || compute_ns[at] > 0;

    double usual_ns = pfw_median_of_references(job, compute_ns);
    double usual_events = pfw_median_of_references(job, events);

    for (size_t at = 0; at < job->threads.count; at++) {
        double behind_ns = compute_ns[at] - usual_ns;

        if (behind_ns > PFW_STRAGGLER_SHARE * usual_ns && pfw_job_matters(job, behind_ns) &&
            (!is_of_most || pfw_has_equal_work(events[at], usual_events)))
            lags[at] = (pfw_lag){behind_ns,
                                 behind_ns,
                                 NULL,
                                 test,
                                 PFW_ROLE_GPU_COMPUTE,
                                 compute_ns[at],
                                 usual_ns,
                                 .is_of_most = is_of_most};
    }
}

pfw_lag *pfw_lags_on_gpus(pfw_job *job)
{
    if (job->usages.count < 2)
        return NULL;

    pfw_lag *lags = pfw_for_each_thread(job, sizeof *lags);
    double *compute_ns = pfw_for_each_thread(job, sizeof *compute_ns);
    double *events = pfw_for_each_thread(job, sizeof *events);

    if (!lags || !compute_ns || !events)
        return NULL;
    for (size_t at = 0; at < job->usages.count; at++) {
        const pfw_gpu_usage *usage = &job->usages.items[at];
        const pfw_job_thread *main = pfw_job_main_of(job, usage->gpu->rank, usage->gpu->process);

        if (main) {
            compute_ns[main - job->threads.items] = (double)usage->compute_ns;
            events[main - job->threads.items] = (double)usage->gpu->events;
        }
    }
    if (pfw_refer_to_fast(job, compute_ns))
        compare_gpus(job, compute_ns, events, lags);
    pfw_refer_to_all(job);
    if (pfw_lags_worst(job, lags) == SIZE_MAX)
        compare_gpus(job, compute_ns, events, lags);
    return lags;
}

static bool names_slow_ranks(const pfw_finding *finding)
{
    return strcmp(finding->kind, "straggler") == 0 || strcmp(finding->kind, "slow-host") == 0;
}

/* What a GPU is idle for beyond its waits for the causes that were found. */
static double unexplained_idle_ns(const pfw_job *job, const pfw_gpu_usage *usage)
{
    double time_ns = (double)(usage->idle_ns - pfw_time_inside(&job->stalls, usage->time.begin_ns,
                                                               usage->time.end_ns));

    for (size_t at = 0; at < job->findings.count; at++) {
        const pfw_finding *finding = &job->findings.items[at];

        if (strcmp(finding->kind, "stall") != 0 && !names_slow_ranks(finding))
            time_ns -= finding->time_ns;
    }
    return time_ns;
}

static void find_on(pfw_job *job, const pfw_gpu *gpu, pfw_finding finding)
{
    finding.place = pfw_job_main_of(job, gpu->rank, gpu->process);
    finding.rank = &gpu->rank;
    pfw_job_find(job, finding);
}

/* A window's edges are not those of the work in it, so the span is given as a number. */
static const char *show_idle(pfw_job *job, const pfw_gpu_usage *usage)
{
    const pfw_gpu *gpu = usage->gpu;
    const char *work = pfw_test_roles(job, PFW_ROLES_OF_GPU);
    const char *rank = job->has_ranks ? pfw_test_equal(job, "rank", gpu->rank) : NULL;

    if (!pfw_selects_windows(job->reporter))
        return PFW_COMMAND(job,
                           {.where = work,
                            .group_by = gpu->recorded.count > 1 ? "rank,trace" : pfw_gpu_keys(job),
                            .aggregates = "idle=max(end) - min(ts) - busy,busy,count",
                            PFW_FIRST(PFW_EVIDENCE_ROWS)});
    if (!gpu->events)
        return PFW_COMMAND(job, {.where = rank,
                                 .group_by = "cat,name",
                                 .aggregates = "busy",
                                 PFW_FIRST(PFW_EVIDENCE_ROWS)});
    return PFW_COMMAND(job, {.where = rank ? pfw_test_both(job, work, rank) : work,
                             .group_by = pfw_gpu_keys(job),
                             .aggregates = PFW_SAY(job, "idle=%lldns - busy,busy,count",
                                                   (long long)usage->span_ns),
                             PFW_FIRST(PFW_EVIDENCE_ROWS)});
}

/* GPUs that wait for this one do so in their collectives, which is not idle time. */
static const char *compare_idle(pfw_job *job, const pfw_gpu_usage *usage)
{
    double usual_ns = median_idle_ns(job);
    pfw_job_thread *main = pfw_job_main_of(job, usage->gpu->rank, usage->gpu->process);

    if (!usage->communication_ns || !pfw_job_matters(job, (double)usage->idle_ns - usual_ns))
        return "";
    if (main)
        main->lag_ns += (double)usage->idle_ns - usual_ns;
    return PFW_SAY(job, " This GPU is a straggler, as the %s GPU is idle for %s.",
                   job->usages.count == 2 ? "other" : "median", pfw_human_time(usual_ns).text);
}

static void report_idle(pfw_job *job, const pfw_gpu_usage *usage, double time_ns)
{
    static const char *const advice[PFW_GAP_REASONS] = {
        ("Keep the CPU ahead of it: remove synchronisation such as item(), load batches in "
         "workers, "
         "or launch less often with larger batches, torch.compile or CUDA graphs."),
        "Run fewer and longer kernels: fuse them with torch.compile, or use larger batches.",
        "Look at what its streams wait for, and at copies of pageable memory, which block."};
    pfw_gap_reason reason = pfw_gpu_main_reason(usage);
    const char *why = "";

    if (job->status == PFW_OK)
        job->status = pfw_gpu_explain_idle(job->reporter, usage, &why, job->error);
    find_on(
        job, usage->gpu,
        (pfw_finding){
            "gpu-idle", time_ns, .name = usage->has_launches ? PFW_GAP_REASON_NAMES[reason] : NULL,
            .what = PFW_SAY(job, "Idle GPU: %s has no work for %s%s. %s%s",
                            pfw_gpu_label(job->reporter, usage->gpu), pfw_job_share(job, time_ns),
                            time_ns < (double)usage->idle_ns
                                ? PFW_SAY(job, ", other findings aside, and for %s in all",
                                          pfw_human_time((double)usage->idle_ns).text)
                                : "",
                            why, compare_idle(job, usage)),
            .advice =
                pfw_gpu_knows_reason(usage) ? advice[reason] : "See what the CPU does in the gaps.",
            .command = show_idle(job, usage)});
}

static void judge_idle(pfw_job *job)
{
    const pfw_gpu_usage *worst = NULL;
    double worst_ns = 0;

    for (size_t at = 0; at < job->usages.count; at++) {
        double time_ns = unexplained_idle_ns(job, &job->usages.items[at]);

        if (time_ns > worst_ns) {
            worst = &job->usages.items[at];
            worst_ns = time_ns;
        }
    }
    pfw_job_checked(job, "idle GPUs");
    if (worst && pfw_job_matters(job, worst_ns))
        report_idle(job, worst, worst_ns);
}

static void report_exposed(pfw_job *job, const pfw_gpu_usage *usage, double time_ns)
{
    const char *communication = pfw_test_roles(job, PFW_ROLE(GPU_COMMUNICATION));
    const pfw_table *top = PFW_ASK(
        job,
        {.where = pfw_test_both(job, communication, pfw_test_equal(job, "rank", usage->gpu->rank)),
         .group_by = "name",
         .aggregates = "busy",
         PFW_FIRST(1)});
    const char *name = pfw_answer_text(top, "name", 0);

    find_on(
        job, usage->gpu,
        (pfw_finding){
            "exposed-communication", time_ns, .name = name,
            .what = PFW_SAY(
                job, "Exposed communication: %s communicates with no compute beside it for %s%s.%s",
                pfw_gpu_label(job->reporter, usage->gpu), pfw_job_share(job, time_ns),
                time_ns < (double)usage->exposed_ns ? ", other findings aside" : "",
                name ? PFW_SAY(job, " It communicates longest in %s.",
                               pfw_short_kernel_name(job->reporter, name))
                     : ""),
            .advice = "Start collectives earlier so that compute hides them, or send less. A "
                      "collective also lasts while it waits for a slower rank.",
            .command = PFW_COMMAND(job, {.where = communication,
                                         .group_by = PFW_SAY(job, "%s,name", pfw_gpu_keys(job)),
                                         .aggregates = "busy,count",
                                         PFW_FIRST(PFW_EVIDENCE_ROWS)})});
}

/* The times of a GPU whose differences between ranks a finding accounts for. */
static double lateness_ns(const pfw_job *job, const pfw_gpu_usage *usage)
{
    bool by_compute = false;
    bool by_idle = false;

    for (size_t at = 0; at < job->findings.count; at++) {
        by_compute |= names_slow_ranks(&job->findings.items[at]);
        by_idle |= !names_slow_ranks(&job->findings.items[at]);
    }
    return (double)(by_compute ? usage->compute_ns : 0) + (double)(by_idle ? usage->idle_ns : 0);
}

/* In a collective a GPU waits for the latest one, which may be another finding's. */
static void judge_communication(pfw_job *job)
{
    const pfw_gpu_usage *end = job->usages.items + job->usages.count;
    const pfw_gpu_usage *worst = NULL;
    double latest_ns = 0;
    double worst_ns = 0;

    for (const pfw_gpu_usage *at = job->usages.items; at < end; at++)
        latest_ns = PFW_MAX(latest_ns, lateness_ns(job, at));
    for (const pfw_gpu_usage *at = job->usages.items; at < end; at++) {
        double time_ns = (double)at->exposed_ns - (latest_ns - lateness_ns(job, at));

        if (time_ns > worst_ns) {
            worst = at;
            worst_ns = time_ns;
        }
    }
    pfw_job_checked(job, "exposed communication");
    if (worst && pfw_job_matters(job, worst_ns))
        report_exposed(job, worst, worst_ns);
}

void pfw_rule_gpus(pfw_job *job)
{
    bool is_aggregated = false;

    for (size_t at = 0; at < job->gpus->list.count; at++)
        is_aggregated |= job->gpus->list.items[at].is_aggregated;
    if (!(job->reporter->roles & PFW_ROLES_OF_GPU) && !job->usages.count) {
        if (job->gpus->list.count)
            pfw_job_unchecked(job, "idle GPUs", "none of their work is selected");
        return;
    }
    if (is_aggregated || !pfw_selects_all_work(job->reporter)) {
        pfw_job_unchecked(job, "idle GPUs or exposed communication",
                          is_aggregated ? "aggregated GPU work has no times of its own"
                                        : "the selection may leave out some of their work");
        return;
    }

    const char *devices =
        pfw_gpus_describe_devices(job->reporter, job->usages.items, job->usages.count);

    if (devices)
        pfw_job_remark(job, devices);
    judge_idle(job);
    if (job->reporter->roles & PFW_ROLE(GPU_COMMUNICATION))
        judge_communication(job);
}
