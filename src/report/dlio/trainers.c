#include "report/dlio/trainers.h"

#include "base/clock.h"
#include "report/clip.h"
#include "report/dlio/loop_tests.h"
#include "report/join.h"

#define THREAD "run_dir,process,rank,host,pid,tid"

/* Jobs are folders that have a rank in common, or that have none. In one folder that is known to
 * hold several, a selection may have chosen one: then no rank is there twice, and all overlap. */
static pfw_status refuse_several_jobs(pfw_reporter *reporter, const pfw_table *threads,
                                      pfw_error *error)
{
    const char *several =
        pfw_folder_has_several_jobs(reporter->run)
            ? "max(folders) > 1 or max(if(has(rank), processes)) > 1 or max(began) > min(ended)"
            : "max(folders) > 1";
    pfw_table *found;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_plan_open_table(threads),
                   {.group_by = "rank",
                    .aggregates = "folders=distinct(run_dir),processes=distinct(process),"
                                  "began=max(first),ended=min(last)"},
                   {.aggregates = "count", .having = several}),
        &found, error));
    if (found->row_count > 0)
        return pfw_fail(error, PFW_BAD_INPUT,
                        "these traces are of several jobs, and a DLIO workload is of one; name its "
                        "folder or its traces");
    return PFW_OK;
}

/* The spans of some roles on the training threads: ts, end and rank. A checkpoint that another
 * thread writes holds nobody up. */
static pfw_status find_spans(pfw_reporter *reporter, const pfw_trainers *trainers, pfw_roles roles,
                             pfw_table **spans, pfw_error *error)
{
    pfw_table *all;

    PFW_TRY(
        pfw_reporter_ask(reporter,
                         PFW_STAGES(pfw_reporter_plan(reporter, pfw_loop_spans(reporter, roles)),
                                    {.fields = THREAD ",ts,end"}),
                         &all, error));
    PFW_TRY(
        pfw_join(reporter, PFW_LEFT_JOIN, all, trainers->threads, PFW_THREAD_COLUMNS, &all, error));
    return pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_plan_open_table(all), {.where = "has(first)", .fields = "ts,end,rank"}),
        spans, error);
}

static bool unite_spans(const pfw_table *spans, pfw_intervals *united)
{
    for (size_t row = 0; row < spans->row_count; row++)
        if (!pfw_intervals_add(united, pfw_cell_at(spans, 0, row), pfw_cell_at(spans, 1, row)))
            return false;
    return pfw_intervals_unite(united, 1);
}

static pfw_status find_unpaused(pfw_reporter *reporter, pfw_trainers *trainers, pfw_error *error)
{
    pfw_intervals pauses = {0};
    pfw_table *spans;
    pfw_clip clip;

    PFW_TRY(pfw_clip_start(reporter, &clip, error));
    PFW_TRY(find_spans(reporter, trainers, PFW_ROLES_OF_CHECKPOINT | PFW_ROLE(EVALUATE), &spans,
                       error));

    bool is_found = unite_spans(spans, &pauses) &&
                    pfw_intervals_subtract(&clip.axis.windows, &pauses, &trainers->unpaused);

    free(pauses.items);
    return is_found ? PFW_OK : pfw_fail_memory(error);
}

static const pfw_expression *starts_in(pfw_reporter *reporter, const pfw_table *spans)
{
    pfw_intervals united = {0};
    bool is_united = unite_spans(spans, &united);
    const pfw_expression **tests =
        pfw_arena_array(&reporter->scratch, united.count + 1, sizeof(const pfw_expression *));
    size_t count = is_united && tests ? united.count : 0;

    reporter->failed |= !is_united || !tests;
    for (size_t at = 0; at < count; at++)
        tests[at] = pfw_expr_between(&reporter->tests, "ts", united.items[at].begin_ns,
                                     united.items[at].end_ns - 1);
    free(united.items);
    return pfw_expr_join(&reporter->tests, PFW_OP_OR, tests, count);
}

/* A worker's events are inside no span of its rank, so only their time tells what they are for. */
static pfw_status find_evaluation(pfw_reporter *reporter, pfw_trainers *trainers, pfw_error *error)
{
    pfw_builder *tests = &reporter->tests;
    pfw_table *spans;
    pfw_table *ranks;

    PFW_TRY(find_spans(reporter, trainers, PFW_ROLE(EVALUATE), &spans, error));
    if (spans->row_count == 0)
        return PFW_OK;
    PFW_TRY(pfw_reporter_ask(
        reporter, PFW_STAGES(pfw_plan_open_table(spans), {.aggregates = "min(rank),max(rank)"}),
        &ranks, error));

    const pfw_expression *evaluates = pfw_expr_or(
        tests, pfw_expr_not(tests, pfw_expr_has(tests, "rank")),
        pfw_expr_between(tests, "rank", pfw_cell_at(ranks, 0, 0), pfw_cell_at(ranks, 1, 0)));

    trainers->not_evaluating =
        pfw_expr_not(tests, pfw_expr_and(tests, evaluates, starts_in(reporter, spans)));
    return PFW_OK;
}

pfw_status pfw_trainers_find(pfw_reporter *reporter, pfw_trainers *trainers, pfw_error *error)
{
    trainers->computes = pfw_loop_not_evaluating(
        reporter, pfw_loop_spans(reporter, pfw_loop_compute_roles(reporter)));

    /* In rank order, so that the names of the traces do not change the draws. */
    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, trainers->computes),
                                        {.group_by = THREAD,
                                         .aggregates = "first=min(ts),last=max(end)",
                                         .sort = "rank,host,pid,tid"}),
                             &trainers->threads, error));
    PFW_TRY(refuse_several_jobs(reporter, trainers->threads, error));
    PFW_TRY(find_unpaused(reporter, trainers, error));
    return find_evaluation(reporter, trainers, error);
}

void pfw_trainers_free(pfw_trainers *trainers)
{
    free(trainers->unpaused.items);
}

const pfw_expression *pfw_trainers_loading(pfw_reporter *reporter, const pfw_trainers *trainers,
                                           const pfw_expression *test)
{
    if (trainers->not_evaluating)
        return pfw_expr_and(&reporter->tests, test, trainers->not_evaluating);
    return pfw_loop_not_evaluating(reporter, test);
}

double pfw_trainers_seconds(const pfw_trainers *trainers, int64_t begin_ns, int64_t end_ns)
{
    return (double)pfw_time_inside(&trainers->unpaused, begin_ns, end_ns) / PFW_SECOND_NS;
}

/* The threads that load and do not train: rank, began and ended. */
static pfw_status find_workers(pfw_reporter *reporter, const pfw_trainers *trainers,
                               pfw_table **workers, pfw_error *error)
{
    const pfw_expression *items =
        pfw_trainers_loading(reporter, trainers, pfw_loop_spans(reporter, PFW_ROLE(ITEM)));
    pfw_table *loaders;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_reporter_plan(reporter, items),
                   {.group_by = THREAD, .aggregates = "began=min(ts),ended=max(end)"}),
        &loaders, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, loaders, trainers->threads, PFW_THREAD_COLUMNS,
                     &loaders, error));
    return pfw_reporter_ask(reporter,
                            PFW_STAGES(pfw_plan_open_table(loaders),
                                       {.where = "not has(first)", .fields = "rank,began,ended"}),
                            workers, error);
}

/* Workers may be started anew for each epoch, so this counts those that began before any ended.
 * Those without a rank are shared by all ranks. */
pfw_status pfw_trainers_count_workers(pfw_reporter *reporter, const pfw_trainers *trainers,
                                      size_t ranks, size_t *workers, pfw_error *error)
{
    pfw_table *lives;
    pfw_table *ends;
    pfw_table *counts;

    PFW_TRY(find_workers(reporter, trainers, &lives, error));
    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_plan_open_table(lives),
                                        {.group_by = "rank", .aggregates = "first_end=min(ended)"}),
                             &ends, error));
    PFW_TRY(pfw_join(reporter, PFW_LEFT_JOIN, lives, ends, 1, &lives, error));
    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_plan_open_table(lives),
                   {.where = "began - first_end < 0", .group_by = "rank", .aggregates = "count"}),
        &counts, error));

    *workers = lives->row_count > 0;
    for (size_t row = 0; row < counts->row_count; row++) {
        size_t sharing = pfw_cell_at(counts, 0, row) == PFW_MISSING ? ranks : 1;

        *workers = PFW_MAX(*workers, ((size_t)pfw_cell_at(counts, 1, row) + sharing - 1) / sharing);
    }
    return PFW_OK;
}
