#include "report/dlio/traced_loop.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "report/budget/advice.h"
#include "report/dlio/loop_tests.h"

static const char *advise(pfw_reporter *reporter, const char *own, bool has_steps, bool has_items)
{
    if (own)
        return pfw_reporter_format(
            reporter, "if they are among the job's own spans (%s), name them with --phase %s%s%s",
            own, has_steps ? "" : "compute=NAMES", has_steps || has_items ? "" : ",",
            has_items ? "" : "loading=NAMES");
    return reporter->options->selection ? "if the run has them, select them too"
                                        : "DFTracer's AI logging records them in a training job";
}

static pfw_status fail_lacking(pfw_reporter *reporter, bool has_steps, bool has_items,
                               pfw_error *error)
{
    pfw_roles lacking =
        (has_steps ? 0 : pfw_loop_compute_roles(reporter)) | (has_items ? 0 : PFW_ROLE(ITEM));
    const pfw_table *ranks;
    const char *own;
    const char *reason;

    PFW_TRY(pfw_budget_ranks(reporter, &ranks, error));
    PFW_TRY(pfw_list_own_spans(reporter, &own, error));
    if (!(reporter->roles & lacking))
        reason = pfw_reporter_format(reporter, "none is selected; %s",
                                     advise(reporter, own, has_steps, has_items));
    else if (reporter->left_out > 0)
        reason = "the trace has them only in aggregated rows; " PFW_RECORD_SINGLY;
    else
        reason = "none of those selected is a span of training";
    return pfw_fail(error, PFW_BAD_INPUT, "a DLIO workload needs %s%s%s events, and %s",
                    has_steps ? "" : "compute (or fetch.block)",
                    has_steps || has_items ? "" : " and ", has_items ? "" : "item", reason);
}

static pfw_status check_events(pfw_reporter *reporter, const pfw_trainers *trainers,
                               pfw_error *error)
{
    const pfw_expression *needed =
        pfw_reporter_roles(reporter, pfw_loop_compute_roles(reporter) | PFW_ROLE(ITEM) |
                                         PFW_ROLE(PREPROCESS) | PFW_ROLE(CAPTURE));
    const pfw_expression *items =
        pfw_trainers_loading(reporter, trainers, pfw_loop_spans(reporter, PFW_ROLE(ITEM)));
    pfw_table *first;

    PFW_TRY(pfw_reporter_keep_single(reporter, reporter->options->selection, &needed, error));
    PFW_TRY(pfw_reporter_ask(reporter,
                             PFW_STAGES(pfw_reporter_plan(reporter, items),
                                        {.limited = true, .limit = 1, .fields = "ts"}),
                             &first, error));
    if (trainers->threads->row_count == 0 || first->row_count == 0)
        return fail_lacking(reporter, trainers->threads->row_count > 0, first->row_count > 0,
                            error);
    return PFW_OK;
}

static size_t rounded_share(size_t total, size_t parts)
{
    return PFW_MAX((total + parts / 2) / PFW_MAX(parts, 1), 1);
}

/* Workers load ahead, so an epoch that is cut short leaves items that no step took. One worker
 * loads a whole batch, so the first batch tells the size, if loading ahead explains the rest. */
static size_t find_batch_size(const pfw_traced_loop *loop, size_t all_steps)
{
    const pfw_training *training = &loop->training;
    size_t ahead = training->ranks * training->epochs * training->workers * PFW_PREFETCH_FACTOR;
    size_t size = rounded_share(loop->samples, all_steps);

    for (size_t at = 0; at < training->ranks; at++) {
        size_t first = loop->steps.ranks.items[at].first_batch;

        if (first < size && first * (all_steps + ahead) >= loop->samples)
            size = first;
    }
    return size;
}

/* DLIO loads in every step. Where the job did so less often, the steps share its items. */
static void spread_items(pfw_traced_loop *loop, size_t all_steps)
{
    for (size_t at = 0; at < loop->steps.ranks.count; at++) {
        pfw_traced_rank *rank = &loop->steps.ranks.items[at];

        for (size_t read = 0; read < rank->reads.count; read++)
            rank->reads.items[read] *= (double)loop->samples / (double)all_steps;
    }
    loop->samples = all_steps;
}

static pfw_status add_up_ranks(pfw_reporter *reporter, pfw_traced_loop *loop, pfw_error *error)
{
    pfw_training *training = &loop->training;
    size_t ranks = loop->steps.ranks.count;
    pfw_reads *reads = pfw_arena_array(&reporter->scratch, ranks, sizeof *reads);
    double *totals = pfw_arena_array(&reporter->scratch, ranks, sizeof *totals);
    size_t all_steps = 0;

    if (!reads || !totals)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < ranks; at++) {
        const pfw_traced_rank *rank = &loop->steps.ranks.items[at];

        reads[at] = (pfw_reads){rank->reads.items, rank->reads.count};
        totals[at] = rank->compute_seconds;
        all_steps += rank->steps;
        training->epochs = PFW_MAX(training->epochs, rank->epochs);
        loop->samples += rank->reads.count;
        loop->checkpoints = PFW_MAX(loop->checkpoints, rank->checkpoints);
        loop->seconds = fmax(loop->seconds, rank->seconds);
    }
    if (loop->samples < all_steps)
        spread_items(loop, all_steps);

    PFW_TRY(
        pfw_trainers_count_workers(reporter, &loop->trainers, ranks, &training->workers, error));
    training->ranks = ranks;
    training->reads = reads;
    training->steps = rounded_share(all_steps, ranks * training->epochs);
    training->batch_size = find_batch_size(loop, all_steps);
    loop->rank_stdev = ranks > 1 ? gsl_stats_sd(totals, 1, ranks) : 0;
    return PFW_OK;
}

pfw_status pfw_traced_loop_read(pfw_reporter *reporter, pfw_traced_loop *loop, pfw_error *error)
{
    PFW_TRY(pfw_trainers_find(reporter, &loop->trainers, error));
    PFW_TRY(check_events(reporter, &loop->trainers, error));
    PFW_TRY(pfw_rank_steps_read(reporter, &loop->trainers, &loop->steps, error));
    PFW_TRY(add_up_ranks(reporter, loop, error));
    if (!(loop->seconds > 0))
        return pfw_fail(error, PFW_BAD_INPUT, "the selected steps take no time at all");
    return PFW_OK;
}

void pfw_traced_loop_free(pfw_traced_loop *loop)
{
    pfw_trainers_free(&loop->trainers);
    pfw_rank_steps_free(&loop->steps);
}
