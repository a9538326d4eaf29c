#include "report/gpu/sentences.h"

/* A part below this would be shown as 0%. */
#define LEAST_PERCENT 0.5

typedef struct {
    double span_ns;
    double idle_ns;
    double compute_ns;
    double communication_ns;
    double exposed_ns;
    double count;
    bool is_aggregated;
} sums;

static sums add_up(const pfw_gpu_usage *usages, size_t count)
{
    sums all = {0};

    for (const pfw_gpu_usage *at = usages; at < usages + count; at++) {
        all.span_ns += (double)at->span_ns;
        all.idle_ns += (double)at->idle_ns;
        all.compute_ns += (double)at->compute_ns;
        all.communication_ns += (double)at->communication_ns;
        all.exposed_ns += (double)at->exposed_ns;
        all.count += at->span_ns > 0;
        all.is_aggregated |= at->gpu->is_aggregated;
    }
    return all;
}

const char *pfw_gpu_label(pfw_reporter *reporter, const pfw_gpu *gpu)
{
    if (gpu->rank != PFW_MISSING)
        return pfw_reporter_format(reporter, "the GPU of rank %lld", (long long)gpu->rank);
    if (!pfw_cell_is_text(gpu->process))
        return "the GPU";
    return pfw_reporter_format(reporter, "the GPU of process %s",
                               pfw_texts_get(reporter->texts, gpu->process).data);
}

static const char *describe_part(pfw_reporter *reporter, const char *what, double percent)
{
    return percent > LEAST_PERCENT ? pfw_reporter_format(reporter, ", %s for %.0f%%", what, percent)
                                   : "";
}

static const char *say_idle(const pfw_reporter *reporter, bool is_aggregated)
{
    if (is_aggregated)
        return "is idle or runs aggregated work";
    return pfw_selects_all_work(reporter) ? "is idle" : "runs no selected work";
}

const char *pfw_gpus_describe(pfw_reporter *reporter, const pfw_gpu_usage *usages, size_t count)
{
    sums all = add_up(usages, count);
    double memory_ns = all.span_ns - all.idle_ns - all.compute_ns - all.exposed_ns;

    if (all.span_ns <= 0)
        return NULL;
    return pfw_reporter_format(
        reporter, "Of its %s, the %sGPU computes for %.0f%%%s%s, and %s for %.0f%%.",
        pfw_human_time(all.span_ns / all.count).text, all.count > 1 ? "average " : "",
        100 * all.compute_ns / all.span_ns,
        describe_part(reporter, "only communicates", 100 * all.exposed_ns / all.span_ns),
        describe_part(reporter, "only copies", 100 * memory_ns / all.span_ns),
        say_idle(reporter, all.is_aggregated), 100 * all.idle_ns / all.span_ns);
}

const char *pfw_gpus_describe_overlap(pfw_reporter *reporter, const pfw_gpu_usage *usages,
                                      size_t count)
{
    sums all = add_up(usages, count);

    if (all.communication_ns <= 0)
        return NULL;
    return pfw_reporter_format(
        reporter, "Compute hides %.0f%% of communication, and leaves %s%s exposed.",
        100 * (1 - all.exposed_ns / all.communication_ns),
        pfw_human_time(all.exposed_ns / all.count).text, all.count > 1 ? " a GPU" : "");
}

const char *pfw_gpus_describe_devices(pfw_reporter *reporter, const pfw_gpu_usage *usages,
                                      size_t count)
{
    const pfw_gpu_usage *worst = NULL;

    for (const pfw_gpu_usage *at = usages; at < usages + count; at++)
        if (at->devices > 1 && at->span_ns &&
            (!worst || at->span_ns - at->least_busy_ns > worst->span_ns - worst->least_busy_ns))
            worst = at;
    if (!worst)
        return NULL;
    return pfw_reporter_format(
        reporter,
        "%zu devices count as %s, which works while any does. Device %lld alone %s for %.0f%%.",
        worst->devices, pfw_gpu_label(reporter, worst->gpu), (long long)worst->idlest_device,
        say_idle(reporter, worst->gpu->is_aggregated),
        100 - 100 * (double)worst->least_busy_ns / (double)worst->span_ns);
}

pfw_gap_reason pfw_gpu_main_reason(const pfw_gpu_usage *usage)
{
    pfw_gap_reason most = PFW_HOST_WAIT;

    for (pfw_gap_reason reason = most; reason < PFW_GAP_REASONS; reason++)
        if (usage->gaps_ns[reason] > usage->gaps_ns[most])
            most = reason;
    return most;
}

bool pfw_gpu_knows_reason(const pfw_gpu_usage *usage)
{
    return usage->has_launches && (pfw_gpu_main_reason(usage) != PFW_OTHER_WAIT ||
                                   usage->unlaunched_ns <= usage->gaps_ns[PFW_OTHER_WAIT] / 2);
}

/* The columns of ask_spans. */
enum {
    CAT,
    NAME,
    TS,
    END,
    TID
};

/* The spans of the GPU's process that run at a moment, whether selected or not; shortest first. */
static pfw_status ask_spans(pfw_reporter *reporter, const pfw_gpu *gpu, int64_t moment_ns,
                            pfw_table **spans, pfw_error *error)
{
    pfw_builder *tests = &reporter->tests;
    pfw_plan *plan = pfw_plan_open(NULL);

    pfw_plan_filter(plan, pfw_expr_is(tests, "kind", PFW_LITERAL("call")));
    pfw_plan_filter(plan, pfw_expr_during(tests, "ts", moment_ns, moment_ns + 1));
    pfw_plan_filter(plan,
                    pfw_expr_is(tests, "run_dir", pfw_texts_get(reporter->texts, gpu->run_dir)));
    pfw_plan_filter(
        plan, pfw_cell_is_text(gpu->process)
                  ? pfw_expr_is(tests, "process", pfw_texts_get(reporter->texts, gpu->process))
                  : pfw_expr_not(tests, pfw_expr_has(tests, "process")));
    return pfw_reporter_ask(reporter,
                            PFW_STAGES(plan, {.fields = "cat,name,ts,end,tid,dur", .sort = "dur"}),
                            spans, error);
}

static pfw_role role_at(const pfw_reporter *reporter, const pfw_table *spans, size_t row)
{
    return pfw_run_classify(reporter->run, pfw_cell_at(spans, CAT, row),
                            pfw_cell_at(spans, NAME, row))
        .role;
}

/* A call that waits for the GPU leaves it with nothing queued. The outermost operator around that
 * call is the one that the user wrote. */
static const char *describe_wait(pfw_reporter *reporter, const pfw_table *spans, pfw_interval gap)
{
    size_t wait = SIZE_MAX;
    size_t outer = SIZE_MAX;

    for (size_t row = 0; row < spans->row_count; row++) {
        pfw_cell cat = pfw_cell_at(spans, CAT, row);

        if (wait == SIZE_MAX && pfw_cell_is_text(cat) &&
            pfw_cell_at(spans, END, row) <= gap.end_ns &&
            pfw_is_gpu_wait(pfw_texts_get(spans->texts, cat),
                            pfw_texts_get(spans->texts, pfw_cell_at(spans, NAME, row))))
            wait = row;
        else if (wait != SIZE_MAX && role_at(reporter, spans, row) == PFW_ROLE_OPERATOR &&
                 pfw_cell_at(spans, TID, row) == pfw_cell_at(spans, TID, wait))
            outer = row;
    }
    if (wait == SIZE_MAX)
        return "";
    return pfw_reporter_format(
        reporter, " It follows a wait for the GPU in %s%s%s.",
        pfw_reporter_shown(reporter, spans, NAME, wait), outer == SIZE_MAX ? "" : ", inside ",
        outer == SIZE_MAX ? "" : pfw_reporter_shown(reporter, spans, NAME, outer));
}

/* "cudaMalloc, inside aten::empty"; NULL if no span within a step covers most of the gap. */
static const char *name_spans(pfw_reporter *reporter, const pfw_table *spans, pfw_interval gap)
{
    size_t inner = SIZE_MAX;

    for (size_t row = 0; row < spans->row_count; row++) {
        pfw_role role = role_at(reporter, spans, row);
        pfw_wide inside_ns = (pfw_wide)PFW_MIN(pfw_cell_at(spans, END, row), gap.end_ns) -
                             PFW_MAX(pfw_cell_at(spans, TS, row), gap.begin_ns);

        if ((PFW_ROLES_OF_GPU | PFW_ROLE(MARK)) & 1U << role ||
            2 * inside_ns <= (pfw_wide)gap.end_ns - gap.begin_ns)
            continue;
        if (inner == SIZE_MAX && role == PFW_ROLE_STEP)
            break;
        if (inner == SIZE_MAX)
            inner = row;
        else if (pfw_cell_at(spans, TID, row) == pfw_cell_at(spans, TID, inner))
            return pfw_reporter_format(reporter, "%s, inside %s",
                                       pfw_reporter_shown(reporter, spans, NAME, inner),
                                       pfw_reporter_shown(reporter, spans, NAME, row));
    }
    return inner == SIZE_MAX ? NULL : pfw_reporter_shown(reporter, spans, NAME, inner);
}

static const char *describe_reason(pfw_reporter *reporter, const pfw_gpu_usage *usage)
{
    static const char *const meanings[PFW_GAP_REASONS] = {
        "the last work ended before the CPU launched the next",
        "gaps under 30 us between queued kernels",
        "work was launched, but waited for an event, another stream or the launch itself"};
    pfw_gap_reason reason = pfw_gpu_main_reason(usage);

    if (!usage->has_launches)
        return "Its launches are not known, so neither is the reason.";
    if (!pfw_gpu_knows_reason(usage))
        return pfw_reporter_format(reporter,
                                   "Of that, %.0f%% is before work whose launch was not recorded, "
                                   "so its reason is not known.",
                                   100 * (double)usage->unlaunched_ns / (double)usage->idle_ns);
    return pfw_reporter_format(reporter, "Of that, %.0f%% is %s: %s.",
                               100 * (double)usage->gaps_ns[reason] / (double)usage->idle_ns,
                               PFW_GAP_REASON_NAMES[reason], meanings[reason]);
}

/* ", and the CPU spends most of it in ..." to the end of the sentence, and perhaps one more. */
static pfw_status describe_cpu(pfw_reporter *reporter, const pfw_gpu *gpu, pfw_interval gap,
                               const char **text, pfw_error *error)
{
    pfw_table *before;
    pfw_table *midway;

    PFW_TRY(ask_spans(reporter, gpu, gap.begin_ns - 1, &before, error));
    PFW_TRY(ask_spans(reporter, gpu, gap.begin_ns / 2 + gap.end_ns / 2, &midway, error));

    const char *names = name_spans(reporter, midway, gap);

    *text =
        pfw_reporter_format(reporter, "%s%s.%s", names ? ", and the CPU spends most of it in " : "",
                            names ? names : "", describe_wait(reporter, before, gap));
    return PFW_OK;
}

pfw_status pfw_gpu_explain_idle(pfw_reporter *reporter, const pfw_gpu_usage *usage,
                                const char **sentences, pfw_error *error)
{
    pfw_gap_reason reason = pfw_gpu_main_reason(usage);
    pfw_interval gap = usage->longest_gaps[reason];
    double origin_ns =
        (double)((pfw_wide)gap.begin_ns - pfw_run_describe(reporter->run)->origin_ns);
    const char *cpu = ".";

    *sentences = describe_reason(reporter, usage);
    if (gap.begin_ns == gap.end_ns)
        return PFW_OK;
    if (reason == PFW_HOST_WAIT || !pfw_gpu_knows_reason(usage))
        PFW_TRY(describe_cpu(reporter, usage->gpu, gap, &cpu, error));
    *sentences =
        pfw_reporter_format(reporter, "%s The longest %s is %s, at %s%s", *sentences,
                            reason == PFW_HOST_WAIT ? "wait for a launch" : "such gap",
                            pfw_human_time((double)((pfw_wide)gap.end_ns - gap.begin_ns)).text,
                            pfw_human_time(origin_ns).text, cpu);
    return PFW_OK;
}

const char *pfw_short_kernel_name(pfw_reporter *reporter, const char *name)
{
    pfw_buffer text = {0};

    pfw_kernel_name_shorten(&text, pfw_bytes_of(name));
    return pfw_reporter_keep(reporter, &text);
}
