#include "report/compare/runs.h"

#include <math.h>

#include "report/clip.h"
#include "report/gpu/gpus.h"
#include "report/join.h"

#define NAME_KEYS "cat,name=coalesce(match(name, '^(.*#)[0-9]+$'), name),numbered=name ~ '#[0-9]+$'"

/* Run B has a reporter of its own while it is measured. */
typedef struct {
    pfw_reporter reporter; /* first, so that the two pointers convert */
    pfw_reporter *first;
    pfw_compared_runs *runs;
} second_reporter;

static pfw_status sum_by_name(pfw_reporter *reporter, pfw_plan *plan, const char *where,
                              const char *sum, pfw_table **sums, pfw_error *error)
{
    return pfw_reporter_ask(
        reporter, PFW_STAGES(plan, {.where = where, .group_by = NAME_KEYS, .aggregates = sum}),
        sums, error);
}

/* An aggregated row has no children, so all its time is taken as its own, unless it is of a span
 * that is known to hold others. */
static pfw_status sum_self(pfw_reporter *reporter, const pfw_clip *clip, pfw_table **sums,
                           pfw_error *error)
{
    const char *total = "if(has(single) or has(rows), coalesce(single, 0) + coalesce(rows, 0))";
    const pfw_expression *is_outer = pfw_reporter_roles(
        reporter, PFW_ROLE(ROOT) | PFW_ROLE(TRAIN) | PFW_ROLE(EPOCH) | PFW_ROLE(STEP));
    pfw_table *more;

    PFW_TRY(sum_by_name(reporter, pfw_reporter_plan(reporter, NULL), "kind != aggregated",
                        "single=sum(self)", sums, error));
    PFW_TRY(sum_by_name(reporter,
                        pfw_reporter_plan(reporter, pfw_expr_not(&reporter->tests, is_outer)),
                        "kind == aggregated", "rows=sum(dur)", &more, error));
    PFW_TRY(pfw_join(reporter, PFW_OUTER_JOIN, *sums, more, PFW_COMPARED_KEYS, sums, error));

    if (clip->cuts_events) {
        PFW_TRY(pfw_clip_outside(reporter, clip, reporter->options->selection, &more, error));
        PFW_TRY(sum_by_name(reporter, pfw_plan_open_table(more), NULL, "outside=sum(self)", &more,
                            error));
        PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, *sums, more, PFW_COMPARED_KEYS, sums, error));
    }

    const char *fields = pfw_reporter_format(reporter, "cat,name,numbered,self=%s%s", total,
                                             clip->cuts_events ? " - coalesce(outside, 0)" : "");

    return pfw_reporter_ask(reporter, PFW_STAGES(pfw_plan_open_table(*sums), {.fields = fields}),
                            sums, error);
}

/* A training step is the wait for its batch and the block after that. A ProfilerStep holds both. */
static void measure_steps(pfw_reporter *reporter, pfw_compared_runs *runs, size_t side)
{
    const pfw_table *totals = reporter->totals;
    bool is_profile = false;

    for (size_t row = 0; row < totals->row_count; row++) {
        pfw_event_class found =
            pfw_run_classify(reporter->run, pfw_cell_at(totals, PFW_TOTALS_CAT, row),
                             pfw_cell_at(totals, PFW_TOTALS_NAME, row));

        is_profile |= found.role == PFW_ROLE_STEP && found.generation == PFW_PROFILED;
    }
    runs->has_profile |= is_profile;

    pfw_cell count = pfw_role_total(reporter, PFW_ROLE(STEP), PFW_TOTAL_CALLS);
    pfw_cell time_ns = pfw_role_total(reporter, PFW_ROLE(STEP) | (is_profile ? 0 : PFW_ROLE(WAIT)),
                                      PFW_TOTAL_TIME);
    pfw_cell mean = pfw_reporter_ratio(reporter, time_ns, count, 1);

    runs->steps[side] = pfw_time_clamp(pfw_reporter_wide(reporter, count));
    runs->step_ns[side] = mean == PFW_MISSING ? NAN : pfw_cell_real(mean);
}

/* A profiler's own marks and instants outlast the job. */
static const pfw_expression *test_job(pfw_reporter *reporter)
{
    pfw_builder *tests = &reporter->tests;

    if (!(reporter->roles & PFW_ROLE(MARK)) || !pfw_selects_profile(reporter))
        return NULL;
    return pfw_expr_and(tests, pfw_expr_has(tests, "dur"),
                        pfw_expr_not(tests, pfw_reporter_roles(reporter, PFW_ROLE(MARK))));
}

/* Ranks run side by side, so the longest span of a host needs no two clocks to agree. The pauses
 * between profiles are no part of it. */
static pfw_status measure_span(pfw_reporter *reporter, pfw_span *span, pfw_error *error)
{
    pfw_clip recorded = {0};
    pfw_gpus gpus = {0};
    pfw_status status = pfw_gpus_find(&gpus, reporter, error);

    if (status == PFW_OK && !(pfw_time_axis_start(&recorded.axis, pfw_run_describe(reporter->run),
                                                  reporter->options->selection) &&
                              pfw_gpus_drop_pauses(&gpus, &recorded.axis.windows)))
        status = pfw_fail_memory(error);
    if (status == PFW_OK)
        status = pfw_clip_span(reporter, &recorded, test_job(reporter), "if(has(rank), host)", span,
                               error);
    pfw_gpus_free(&gpus);
    free(recorded.axis.windows.items);
    return status;
}

static pfw_status measure_run(pfw_reporter *reporter, pfw_compared_runs *runs, size_t side,
                              pfw_table **names, pfw_error *error)
{
    pfw_clip clip;
    pfw_span span;
    pfw_table *self;

    PFW_TRY(pfw_clip_start(reporter, &clip, error));
    PFW_TRY(measure_span(reporter, &span, error));
    runs->wall_ns[side] = (double)span.length_ns;
    measure_steps(reporter, runs, side);
    if (span.length_ns == PFW_MISSING || pfw_folder_has_several_jobs(reporter->run))
        runs->wall_ns[side] = runs->step_ns[side] = NAN;

    PFW_TRY(
        sum_by_name(reporter, pfw_reporter_plan(reporter, NULL), NULL,
                    "count,mean:dur,p99:dur,stddev:dur,max:dur,max:unit,p25:dur,p50:dur,p75:dur",
                    names, error));
    PFW_TRY(sum_self(reporter, &clip, &self, error));
    return pfw_join(reporter, PFW_LEFT_JOIN, *names, self, PFW_COMPARED_KEYS, names, error);
}

static pfw_status join_second_run(pfw_reporter *reporter, pfw_error *error)
{
    second_reporter *self = (second_reporter *)reporter;
    pfw_table *names;

    PFW_TRY(measure_run(reporter, self->runs, 1, &names, error));
    PFW_TRY(pfw_join(self->first, PFW_OUTER_JOIN, self->runs->names, names, PFW_COMPARED_KEYS,
                     &names, error));
    self->runs->names = names;

    /* One warning is for both runs. */
    self->first->left_out += reporter->left_out;
    self->first->estimated += reporter->estimated;
    self->first->cut += reporter->cut;
    reporter->left_out = reporter->estimated = reporter->cut = 0;
    return PFW_OK;
}

static void find_slowdown(pfw_compared_runs *runs)
{
    bool has_steps = runs->step_ns[0] > 0 && runs->step_ns[1] > 0;

    runs->is_by_step = has_steps && runs->steps[0] != runs->steps[1];
    runs->is_step_time = runs->is_by_step || (has_steps && runs->has_profile);

    const double *times_ns = runs->is_step_time ? runs->step_ns : runs->wall_ns;

    runs->slowdown = times_ns[0] > 0 ? (times_ns[1] - times_ns[0]) / times_ns[0] : NAN;
}

pfw_status pfw_compare_runs(pfw_reporter *reporter, pfw_compared_runs *runs, pfw_error *error)
{
    second_reporter second = {
        {.run = reporter->other, .options = reporter->options, .result = reporter->result},
        reporter,
        runs};
    pfw_table *names;

    PFW_TRY(measure_run(reporter, runs, 0, &names, error));
    runs->names = names;

    pfw_status status = pfw_reporter_open(&second.reporter, error);

    if (status == PFW_OK)
        status = pfw_reporter_make(&second.reporter, reporter->report, join_second_run, error);
    pfw_reporter_close(&second.reporter);
    find_slowdown(runs);
    return status;
}
