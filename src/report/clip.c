#include "report/clip.h"

#include "base/number.h"
#include "report/join.h"

#define THREAD "run_dir,process,rank,tid"

enum {
    /* More would pass the limits on the length of an expression, and on the operations of a value.
     */
    MOST_WINDOWS = 500,
    MOST_SUMMED_WINDOWS = 16,
    MICROSECOND_DIGITS = 3
};

/* A timestamp as an expression has it. An open end becomes the furthest that a trace can hold. */
static const char *spell(pfw_reporter *reporter, int64_t time_ns)
{
    const int64_t most_ns = INT64_MAX / 2;
    pfw_buffer text = {0};

    pfw_decimal_write(&text, pfw_decimal_scaled(PFW_MAX(PFW_MIN(time_ns, most_ns), -most_ns),
                                                MICROSECOND_DIGITS));
    return pfw_reporter_keep(reporter, &text);
}

/* A test that the event, or with the prefix "parent." its parent, crosses an edge. */
static const char *spell_crossing(pfw_reporter *reporter, const pfw_clip *clip, const char *prefix)
{
    const pfw_intervals *windows = &clip->axis.windows;
    pfw_buffer text = {0};

    for (size_t at = 0; at < 2 * windows->count; at++) {
        pfw_interval window = windows->items[at / 2];
        const char *edge = spell(reporter, at % 2 ? window.end_ns : window.begin_ns);

        pfw_buffer_format(&text, "%s(%sts < %s and %send > %s)", at ? " or " : "", prefix, edge,
                          prefix, edge);
    }
    return pfw_reporter_format(reporter, "kind != aggregated and (%s)",
                               pfw_reporter_keep(reporter, &text));
}

/* It avoids the field end, which an aggregated row lacks. */
static const char *spell_time_inside(pfw_reporter *reporter, const pfw_intervals *windows)
{
    pfw_buffer text = {0};

    pfw_buffer_add_text(&text, "if(dur > 0, ");
    for (size_t at = 0; at < windows->count; at++) {
        const char *begin = spell(reporter, windows->items[at].begin_ns);
        const char *end = spell(reporter, windows->items[at].end_ns);

        pfw_buffer_format(&text,
                          "%sif(ts < %s and ts + dur > %s, if(ts + dur < %s, ts + dur, %s) - if(ts "
                          "< %s, %s, ts), 0)",
                          at ? " + " : "", end, begin, end, end, begin, begin);
    }
    pfw_buffer_add_text(&text, ", dur)");
    return pfw_reporter_keep(reporter, &text);
}

static bool find_windows(pfw_reporter *reporter, pfw_time_axis *axis)
{
    bool is_found =
        pfw_time_axis_start(axis, pfw_run_describe(reporter->run), reporter->options->selection);
    pfw_interval *owned = axis->windows.items;

    axis->windows.items =
        pfw_arena_array(&reporter->scratch, axis->windows.count + 1, sizeof *owned);
    for (size_t at = 0; axis->windows.items && at < axis->windows.count; at++)
        axis->windows.items[at] = owned[at];
    free(owned);
    return is_found && axis->windows.items;
}

static pfw_status refuse_windows(const pfw_reporter *reporter, int most, pfw_error *error)
{
    return pfw_fail(error, PFW_USAGE,
                    "%s clips events to at most %d windows of --during; give fewer, or select "
                    "whole events with --ts",
                    reporter->report, most);
}

pfw_status pfw_clip_start(pfw_reporter *reporter, pfw_clip *clip, pfw_error *error)
{
    pfw_table *cut;

    *clip = (pfw_clip){0};
    if (!find_windows(reporter, &clip->axis))
        return pfw_fail_memory(error);
    if (pfw_time_axis_is_whole(&clip->axis) || clip->axis.windows.count == 0)
        return PFW_OK;
    if (clip->axis.windows.count > MOST_WINDOWS)
        return refuse_windows(reporter, MOST_WINDOWS, error);

    const pfw_stage count = {.where = spell_crossing(reporter, clip, ""), .aggregates = "count"};

    PFW_TRY(pfw_reporter_ask(
        reporter, pfw_plan_add_stages(pfw_reporter_plan(reporter, NULL), &count, 1), &cut, error));
    clip->cuts_events = pfw_cell_at(cut, 0, 0) != 0;
    return PFW_OK;
}

pfw_status pfw_clip_start_with_sums(pfw_reporter *reporter, pfw_clip *clip, pfw_error *error)
{
    PFW_TRY(pfw_clip_start(reporter, clip, error));
    clip->time = "dur";
    clip->bytes = "size";
    if (!clip->cuts_events)
        return PFW_OK;
    if (clip->axis.windows.count > MOST_SUMMED_WINDOWS)
        return refuse_windows(reporter, MOST_SUMMED_WINDOWS, error);
    clip->time = spell_time_inside(reporter, &clip->axis.windows);
    clip->bytes =
        pfw_reporter_format(reporter, "if(dur > 0, round(size * (%s / dur)), size)", clip->time);
    return PFW_OK;
}

/* How much of the windows the children of each cut event cover, whether selected or not. */
static pfw_status measure_children(pfw_reporter *reporter, const pfw_clip *clip,
                                   pfw_selection *windows, pfw_table **children, pfw_error *error)
{
    for (size_t at = 0; at < clip->axis.windows.count; at++) {
        pfw_interval window = clip->axis.windows.items[at];
        const char *range = pfw_reporter_format(
            reporter, "%s..%s",
            window.begin_ns == INT64_MIN ? "" : spell(reporter, window.begin_ns),
            window.end_ns == INT64_MAX ? "" : spell(reporter, window.end_ns));

        PFW_TRY(pfw_selection_add(windows, "during", range, error));
    }

    const pfw_stage covered = {.where = spell_crossing(reporter, clip, "parent."),
                               .group_by = THREAD ",parent.ts,parent.dur,parent.depth",
                               .aggregates = "covered=busy"};

    return pfw_reporter_ask(reporter, pfw_plan_open_stages(windows, &covered, 1), children, error);
}

pfw_status pfw_clip_outside(pfw_reporter *reporter, const pfw_clip *clip,
                            const pfw_selection *selection, pfw_table **outside, pfw_error *error)
{
    const size_t key_count = 7; /* the thread, and the event's place on it */
    const pfw_stage by_event = {.where = spell_crossing(reporter, clip, ""),
                                .group_by = THREAD ",ts,dur,depth,cat,name,stack",
                                .aggregates = "count,inside=busy,own=sum(self),bytes=sum(size)"};
    const pfw_stage by_stack = {
        .group_by = "cat,name,stack",
        .aggregates =
            "dur=sum(count * (dur - inside)),"
            "self=sum(own - count * if(covered > inside, 0, inside - coalesce(covered, 0))),"
            "size=sum(bytes - round(bytes * (inside / dur)))"};
    pfw_selection *windows;
    pfw_table *cut;
    pfw_table *children = NULL;

    PFW_TRY(pfw_reporter_ask(reporter, pfw_plan_add_stages(pfw_plan_open(selection), &by_event, 1),
                             &cut, error));
    PFW_TRY(pfw_selection_open(&windows, error));

    pfw_status status = measure_children(reporter, clip, windows, &children, error);

    pfw_selection_close(windows);
    PFW_TRY(status);
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, cut, children, key_count, &cut, error));
    return pfw_reporter_ask(reporter, pfw_plan_add_stages(pfw_plan_open_table(cut), &by_stack, 1),
                            outside, error);
}

pfw_wide pfw_time_inside(const pfw_intervals *set, int64_t begin_ns, int64_t end_ns)
{
    pfw_wide length_ns = 0;

    for (size_t at = pfw_time_axis_window_after(&(pfw_time_axis){.windows = *set}, begin_ns);
         begin_ns < end_ns && at < set->count && set->items[at].begin_ns < end_ns; at++)
        length_ns += (pfw_wide)PFW_MIN(set->items[at].end_ns, end_ns) -
                     PFW_MAX(set->items[at].begin_ns, begin_ns);
    return length_ns;
}

static pfw_span clip_bounds(const pfw_intervals *windows, pfw_interval bounds)
{
    pfw_wide length_ns = pfw_time_inside(windows, bounds.begin_ns, bounds.end_ns);

    if (windows->count > 0) {
        bounds.begin_ns = PFW_MAX(bounds.begin_ns, windows->items[0].begin_ns);
        bounds.end_ns = PFW_MIN(bounds.end_ns, windows->items[windows->count - 1].end_ns);
    }
    return (pfw_span){bounds, .length_ns = pfw_time_clamp(length_ns)};
}

/* The row has a key, and the first and last times of single events and then of aggregated rows. */
static pfw_interval bounds_of(pfw_reporter *reporter, const pfw_table *ends, size_t row,
                              int64_t row_ns)
{
    const int64_t lengths_ns[] = {0, 0, 0, 0, row_ns};
    pfw_interval bounds = {.begin_ns = INT64_MAX, .end_ns = INT64_MIN};

    for (size_t at = 0; at < PFW_COUNT_OF(lengths_ns); at++) {
        pfw_cell cell = pfw_cell_at(ends, at + 1, row);
        int64_t time_ns = pfw_time_clamp(pfw_reporter_wide(reporter, cell) + lengths_ns[at]);

        if (cell == PFW_MISSING)
            continue;
        if (at == 0 || at == 3) /* an event of negative length ends before it starts */
            bounds.begin_ns = PFW_MIN(bounds.begin_ns, time_ns);
        bounds.end_ns = PFW_MAX(bounds.end_ns, time_ns);
    }
    return bounds;
}

pfw_status pfw_clip_span(pfw_reporter *reporter, const pfw_clip *clip, const pfw_expression *test,
                         const char *key, pfw_span *span, pfw_error *error)
{
    const char *keys = key ? key : "has(ts)";
    const pfw_stage stages[] = {
        {.where = "kind != aggregated", .group_by = keys, .aggregates = "min:ts,max:ts,max:end"},
        {.where = "kind == aggregated", .group_by = keys, .aggregates = "min:ts,max:ts"}};
    pfw_table *ends[PFW_COUNT_OF(stages)];

    for (size_t at = 0; at < PFW_COUNT_OF(stages); at++) {
        pfw_plan *plan = pfw_reporter_plan(reporter, pfw_reporter_keep_span(reporter, test));

        PFW_TRY(pfw_reporter_ask(reporter, pfw_plan_add_stages(plan, &stages[at], 1), &ends[at],
                                 error));
    }
    PFW_TRY(pfw_join(reporter, PFW_OUTER_JOIN, ends[0], ends[1], 1, &ends[0], error));

    *span = (pfw_span){.length_ns = PFW_MISSING};
    for (size_t row = 0; row < ends[0]->row_count; row++) {
        pfw_span one =
            clip_bounds(&clip->axis.windows, bounds_of(reporter, ends[0], row, clip->axis.row_ns));

        if (one.length_ns > span->length_ns)
            *span = one;
    }
    span->has_aggregated_rows = ends[1]->row_count > 0;
    return PFW_OK;
}

static void find_several_jobs(void *context, const pfw_problem *problem)
{
    *(bool *)context |= problem->kind == PFW_PROBLEM_SEVERAL_JOBS;
}

bool pfw_folder_has_several_jobs(const pfw_run *run)
{
    bool has_several = false;

    pfw_run_problems(run, find_several_jobs, &has_several);
    return has_several;
}
