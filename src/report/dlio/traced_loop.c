#include "report/dlio/traced_loop.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "base/clock.h"
#include "report/dlio/loop_events.h"

typedef struct {
    pfw_reporter *reporter;
    pfw_traced_loop *loop;
    pfw_loop_ranks ranks; /* the ranks first */
    size_t steps;         /* of all ranks */
} loop_reader;

static int64_t end_of(const pfw_loop_span *span)
{
    return span->start_ns + span->dur_ns;
}

static bool add_durations(pfw_sample *sample, const pfw_spans *spans)
{
    for (size_t at = 0; at < spans->count; at++)
        if (!pfw_sample_add(sample, (double)spans->items[at].dur_ns / PFW_SECOND_NS, 1))
            return false;
    return true;
}

/* Without compute events, a step less its communication stands for one. */
static bool find_compute(pfw_loop_rank *rank)
{
    pfw_spans *compute = &rank->spans[PFW_ROLE_COMPUTE];
    const pfw_spans *steps = &rank->spans[PFW_ROLE_STEP];

    if (compute->count > 0 || steps->count == 0)
        return true;
    if (!PFW_RESERVE(*compute, steps->count))
        return false;
    memcpy(compute->items, steps->items, steps->count * sizeof(pfw_loop_span));
    compute->count = steps->count;
    pfw_spans_subtract(compute, &rank->spans[PFW_ROLE_COMMUNICATION]);
    return true;
}

/* Ranks that compute come first, in rank order, so that file names do not change the draws. */
static int compare_ranks(const void *left, const void *right)
{
    const pfw_loop_rank *a = left;
    const pfw_loop_rank *b = right;
    bool a_computes = a->spans[PFW_ROLE_COMPUTE].count > 0;

    if (a_computes != (b->spans[PFW_ROLE_COMPUTE].count > 0))
        return a_computes ? -1 : 1;
    if (pfw_cell_is_integer(a->key) && pfw_cell_is_integer(b->key))
        return PFW_COMPARE(a->key, b->key);
    return pfw_cell_is_integer(b->key) - pfw_cell_is_integer(a->key);
}

/* A loading process without a rank belongs to one of the ranks, and nothing says to which. */
static bool deal_out_loaders(loop_reader *state, size_t ranks)
{
    for (size_t at = ranks; at < state->ranks.count; at++) {
        const pfw_spans *from = &state->ranks.items[at].spans[PFW_ROLE_ITEM];
        pfw_spans *to = &state->ranks.items[at % ranks].spans[PFW_ROLE_ITEM];

        for (size_t item = 0; item < from->count; item++)
            if (!PFW_PUSH(*to, from->items[item]))
                return false;
    }
    return true;
}

/* Workers may be started anew for each epoch, so this counts those that are alive together: in
 * the middle of the life of the first. Each thread's items are together. */
static size_t count_workers(const pfw_loop_rank *rank)
{
    const pfw_spans *items = &rank->spans[PFW_ROLE_ITEM];
    uint32_t trainer = rank->spans[PFW_ROLE_COMPUTE].items[0].thread;
    int64_t moment_ns = 0;
    size_t workers = 0;

    for (size_t first = 0, end; first < items->count; first = end) {
        const pfw_loop_span *begin = &items->items[first];

        for (end = first; end < items->count && items->items[end].thread == begin->thread;)
            end++;
        if (begin->thread == trainer)
            continue;
        if (workers == 0)
            moment_ns = begin->start_ns / 2 + end_of(&items->items[end - 1]) / 2;
        workers += workers == 0 ||
                   (begin->start_ns <= moment_ns && moment_ns <= end_of(&items->items[end - 1]));
    }
    return workers;
}

static bool take_reads(loop_reader *state, pfw_spans *items, pfw_reads *reads)
{
    double *seconds = pfw_arena_array(&state->reporter->scratch, items->count + 1, sizeof *seconds);

    if (!seconds)
        return false;
    pfw_spans_sort_by_start(items);
    for (size_t at = 0; at < items->count; at++)
        seconds[at] = (double)items->items[at].dur_ns / PFW_SECOND_NS;
    *reads = (pfw_reads){seconds, items->count};
    state->loop->samples += items->count;
    return true;
}

/* One rank's progress through its epochs. */
typedef struct {
    const pfw_loop_rank *rank;
    size_t next_compute;
    size_t next_step;
    size_t epochs;
    double seconds;
} progress;

/* Takes the steps that start before until_ns as one epoch. It lasts to the end of its last step,
 * so evaluation and checkpoints, which the workload times for itself, are left out. */
static bool take_epoch(progress *at, int64_t begin_ns, int64_t until_ns, pfw_sample *step_times)
{
    const pfw_spans *computes = &at->rank->spans[PFW_ROLE_COMPUTE];
    const pfw_spans *steps = &at->rank->spans[PFW_ROLE_STEP];
    const pfw_loop_span *last = NULL;

    for (; at->next_compute < computes->count; last = &computes->items[at->next_compute++]) {
        int64_t start_ns = computes->items[at->next_compute].start_ns;

        if (start_ns >= until_ns)
            break;
        if (last &&
            !pfw_sample_add(step_times, (double)(start_ns - last->start_ns) / PFW_SECOND_NS, 1))
            return false;
    }
    if (!last)
        return true;

    int64_t end_ns = end_of(last);

    for (; at->next_step < steps->count && steps->items[at->next_step].start_ns <= last->start_ns;
         at->next_step++)
        end_ns = PFW_MAX(end_ns, end_of(&steps->items[at->next_step]));
    at->seconds += (double)((pfw_wide)end_ns - begin_ns) / PFW_SECOND_NS;
    at->epochs++;
    return true;
}

static bool take_epochs(loop_reader *state, const pfw_loop_rank *rank)
{
    const pfw_spans *epochs = &rank->spans[PFW_ROLE_EPOCH];
    const pfw_spans *waits = &rank->spans[PFW_ROLE_WAIT];
    pfw_traced_loop *loop = state->loop;
    progress at = {.rank = rank};
    int64_t begin_ns = rank->spans[PFW_ROLE_COMPUTE].items[0].start_ns;

    /* Steps before the first epoch event, or without any, are an epoch too. */
    if (waits->count > 0)
        begin_ns = PFW_MIN(begin_ns, waits->items[0].start_ns);
    for (size_t epoch = 0; epoch <= epochs->count; epoch++) {
        int64_t until_ns = epoch < epochs->count ? epochs->items[epoch].start_ns : INT64_MAX;

        if (!take_epoch(&at, begin_ns, until_ns, &loop->course.step_times))
            return false;
        begin_ns = until_ns;
    }
    loop->has_epochs |= epochs->count > 0;
    loop->training.epochs = PFW_MAX(loop->training.epochs, at.epochs);
    loop->course.seconds = fmax(loop->course.seconds, at.seconds);
    return true;
}

static bool take_rank(loop_reader *state, pfw_loop_rank *rank, pfw_reads *reads,
                      double *compute_seconds)
{
    pfw_traced_loop *loop = state->loop;
    const pfw_spans *computes = &rank->spans[PFW_ROLE_COMPUTE];
    size_t captures = rank->spans[PFW_ROLE_CAPTURE].count;
    size_t workers = count_workers(rank);

    loop->training.workers = PFW_MAX(loop->training.workers, workers);
    loop->captures = PFW_MAX(loop->captures, captures);
    loop->all_captures += captures;
    loop->capturing_ranks += captures > 0;
    state->steps += computes->count;

    for (pfw_role role = PFW_ROLE_EPOCH; role <= PFW_ROLE_WAIT; role++)
        pfw_spans_sort_by_start(&rank->spans[role]);
    for (size_t at = 0; at < computes->count; at++)
        *compute_seconds += (double)computes->items[at].dur_ns / PFW_SECOND_NS;
    return add_durations(&loop->compute, computes) && take_epochs(state, rank) &&
           take_reads(state, &rank->spans[PFW_ROLE_ITEM], reads);
}

static size_t rounded_share(size_t total, size_t parts)
{
    return PFW_MAX((total + parts / 2) / PFW_MAX(parts, 1), 1);
}

static bool take_ranks(loop_reader *state, size_t ranks)
{
    pfw_traced_loop *loop = state->loop;
    pfw_reads *reads = pfw_arena_array(&state->reporter->scratch, ranks, sizeof *reads);
    double *totals = pfw_arena_array(&state->reporter->scratch, ranks, sizeof *totals);

    if (!reads || !totals || !deal_out_loaders(state, ranks))
        return false;
    for (size_t at = 0; at < ranks; at++)
        if (!take_rank(state, &state->ranks.items[at], &reads[at], &totals[at]))
            return false;

    loop->training.ranks = ranks;
    loop->training.reads = reads;
    loop->training.steps = rounded_share(state->steps, ranks * loop->training.epochs);
    loop->training.batch_size = rounded_share(loop->samples, state->steps);
    loop->course.rank_stdev = ranks > 1 ? gsl_stats_sd(totals, 1, ranks) : 0;
    pfw_sample_finish(&loop->compute);
    pfw_sample_finish(&loop->preprocess);
    pfw_sample_finish(&loop->course.step_times);
    return true;
}

static pfw_status fail_lacking(const pfw_reporter *reporter, bool has_steps, bool has_items,
                               pfw_error *error)
{
    pfw_roles lacking =
        (has_steps ? 0 : PFW_ROLE(COMPUTE) | PFW_ROLE(STEP)) | (has_items ? 0 : PFW_ROLE(ITEM));

    return pfw_fail(error, PFW_BAD_INPUT, "a DLIO workload needs %s%s%s events, and %s",
                    has_steps ? "" : "compute (or fetch.block)",
                    has_steps || has_items ? "" : " and ", has_items ? "" : "item",
                    reporter->roles & lacking
                        ? "the trace has them only in aggregated rows; " PFW_RECORD_SINGLY
                        : "none is selected; " PFW_RECORD_PHASES);
}

static pfw_status take_loop(loop_reader *state, pfw_error *error)
{
    size_t ranks = 0;
    size_t items = 0;

    for (size_t at = 0; at < state->ranks.count; at++) {
        pfw_loop_rank *rank = &state->ranks.items[at];

        if (!find_compute(rank) ||
            !add_durations(&state->loop->preprocess, &rank->spans[PFW_ROLE_PREPROCESS]))
            return pfw_fail_memory(error);
        pfw_spans_subtract(&rank->spans[PFW_ROLE_ITEM], &rank->spans[PFW_ROLE_PREPROCESS]);
        ranks += rank->spans[PFW_ROLE_COMPUTE].count > 0;
        items += rank->spans[PFW_ROLE_ITEM].count;
    }
    if (ranks == 0 || items == 0)
        return fail_lacking(state->reporter, ranks > 0, items > 0, error);

    qsort(state->ranks.items, state->ranks.count, sizeof(pfw_loop_rank), compare_ranks);
    if (!take_ranks(state, ranks))
        return pfw_fail_memory(error);
    if (!(state->loop->course.seconds > 0))
        return pfw_fail(error, PFW_BAD_INPUT, "the selected steps take no time at all");
    return PFW_OK;
}

pfw_status pfw_traced_loop_read(pfw_reporter *reporter, pfw_traced_loop *loop, pfw_error *error)
{
    loop_reader state = {.reporter = reporter, .loop = loop};
    pfw_status status = pfw_loop_ranks_read(reporter, &state.ranks, error);

    if (status == PFW_OK)
        status = take_loop(&state, error);
    pfw_loop_ranks_free(&state.ranks);
    return status;
}

void pfw_traced_loop_free(pfw_traced_loop *loop)
{
    pfw_sample_free(&loop->compute);
    pfw_sample_free(&loop->preprocess);
    pfw_sample_free(&loop->course.step_times);
}
