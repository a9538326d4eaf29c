#include "report/dlio/checkpoints.h"

#include "report/dlio/loop_tests.h"

typedef struct {
    size_t ranks;
    double bytes;
} traced_writes;

static pfw_status ask_writes(pfw_reporter *reporter, const pfw_expression *test,
                             traced_writes *found, pfw_error *error)
{
    const pfw_expression *writes =
        pfw_expr_and(&reporter->tests, pfw_reporter_roles(reporter, PFW_ROLE(WRITE)), test);
    pfw_table *sums;

    PFW_TRY(pfw_reporter_ask(
        reporter,
        PFW_STAGES(pfw_reporter_plan(reporter, writes),
                   {.group_by = "rank,if(not has(rank), process)", .aggregates = "bytes=sum(size)"},
                   {.aggregates = "count,sum(bytes)"}),
        &sums, error));
    *found = (traced_writes){(size_t)pfw_cell_at(sums, 0, 0),
                             pfw_reporter_real(reporter, pfw_cell_at(sums, 1, 0))};
    return PFW_OK;
}

/* The writes inside checkpoints. If other threads write for them, or the writes are aggregated, it
 * is all those from the first step on: a data set may have been generated before. */
static pfw_status find_writes(pfw_reporter *reporter, const pfw_trainers *trainers,
                              traced_writes *found, pfw_error *error)
{
    uint64_t left_out = reporter->left_out;
    pfw_table *first;

    PFW_TRY(ask_writes(reporter, pfw_loop_inside(reporter, PFW_ROLE(CAPTURE)), found, error));
    if (found->ranks > 0)
        return PFW_OK;

    reporter->left_out = left_out;
    PFW_TRY(pfw_reporter_ask(
        reporter, PFW_STAGES(pfw_plan_open_table(trainers->threads), {.aggregates = "min(first)"}),
        &first, error));
    return ask_writes(reporter,
                      pfw_expr_between(&reporter->tests, "ts", pfw_cell_at(first, 0, 0), INT64_MAX),
                      found, error);
}

static size_t distance(size_t a, size_t b)
{
    return a > b ? a - b : b - a;
}

/* DLIO counts the steps to a checkpoint anew in each epoch. */
static void schedule(const pfw_training *training, size_t traced, pfw_checkpoints *chosen)
{
    size_t epochs = training->epochs;

    chosen->count = PFW_MIN(traced, epochs);
    chosen->epochs_between = epochs / chosen->count;
    chosen->first_epoch = epochs - chosen->epochs_between * (chosen->count - 1);
    if (traced <= epochs)
        return;

    size_t fewer = PFW_MAX(epochs * training->steps / traced, 1);

    for (size_t between = fewer; between <= fewer + 1; between++) {
        size_t count = epochs * (training->steps / between);

        if (distance(count, traced) < distance(chosen->count, traced)) {
            chosen->count = count;
            chosen->steps_between = between;
        }
    }
}

static size_t ranks_with_checkpoints(const pfw_rank_steps *steps)
{
    size_t count = 0;

    for (size_t at = 0; at < steps->ranks.count; at++)
        count += steps->ranks.items[at].checkpoints > 0;
    return count;
}

pfw_status pfw_checkpoints_choose(pfw_reporter *reporter, const pfw_traced_loop *loop,
                                  pfw_checkpoints *checkpoints, pfw_error *error)
{
    size_t ranks = loop->training.ranks;
    size_t saving = ranks_with_checkpoints(&loop->steps);
    traced_writes writes;

    if (loop->checkpoints == 0)
        return PFW_OK;
    PFW_TRY(find_writes(reporter, &loop->trainers, &writes, error));
    schedule(&loop->training, loop->checkpoints, checkpoints);

    /* In DLIO every rank has the span, also where only one writes. */
    saving = writes.ranks > 0 ? PFW_MIN(saving, writes.ranks) : saving;
    checkpoints->by_all_ranks = saving > 1;
    checkpoints->bytes = pfw_bytes_each(writes.bytes, loop->checkpoints * (saving > 1 ? ranks : 1));

    if (checkpoints->count != loop->checkpoints)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "the workload writes %zu checkpoints for the job's %zu, as DLIO counts "
                          "the steps to one anew in each epoch",
                          checkpoints->count, loop->checkpoints);
    if (saving > 1 && saving < ranks)
        pfw_reporter_note(reporter, PFW_NOTE_METHOD,
                          "%zu of the job's %zu ranks save. In DLIO all do, and share the bytes.",
                          saving, ranks);
    if (checkpoints->bytes == 0)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "no write has a size, so the model size of a checkpoint is DLIO's default");
    return PFW_OK;
}
