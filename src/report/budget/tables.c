#include "report/budget/tables.h"

#include "base/table.h"
#include "report/budget/aggregated.h"
#include "report/budget/periods.h"
#include "report/join.h"

struct pfw_budget {
    pfw_main_threads threads;
    uint64_t aggregated_calls; /* of main threads */
    pfw_table *ranks;
    pfw_table *epochs;
    pfw_table *steps;
};

#define TIMES                                                                                      \
    PFW_TIME_COLUMN("span"), PFW_TIME_COLUMN("compute"), PFW_TIME_COLUMN("communication"),         \
        PFW_TIME_COLUMN("waiting"), PFW_TIME_COLUMN("checkpoint"), PFW_TIME_COLUMN("io"),          \
        PFW_TIME_COLUMN("other")

static const pfw_column RANK_COLUMNS[PFW_BUDGET_COLUMNS] = {
    TIMES,
    {.name = "run_dir", .type = PFW_TYPE_TEXT},
    {.name = "process", .type = PFW_TYPE_TEXT},
    {.name = "rank", .type = PFW_TYPE_ID},
    {.name = "host", .type = PFW_TYPE_TEXT},
    {.name = "pid", .type = PFW_TYPE_ID},
    {.name = "tid", .type = PFW_TYPE_ID},
    {.name = "job", .type = PFW_TYPE_ID},
    {.name = "begin", .type = PFW_TYPE_TIMESTAMP},
    {.name = "end", .type = PFW_TYPE_TIMESTAMP},
};

static const pfw_column PERIOD_COLUMNS[PFW_PERIOD_COLUMNS] = {
    TIMES,
    {.name = "job", .type = PFW_TYPE_ID},
    {.name = "epoch", .type = PFW_TYPE_ID},
    {.name = "step", .type = PFW_TYPE_ID},
    {.name = "start", .type = PFW_TYPE_OFFSET},
    {.name = "ranks", .type = PFW_TYPE_COUNT},
    {.name = "waited_for", .type = PFW_TYPE_ID},
    PFW_TIME_COLUMN("delay"),
};

static const pfw_column PIECE_COLUMNS[PFW_PIECE_COLUMNS] = {
    TIMES,
    {.name = "row", .type = PFW_TYPE_ID},
    {.name = "start", .type = PFW_TYPE_OFFSET},
};

static void close_budget(struct pfw_budget *budget)
{
    pfw_main_threads_free(&budget->threads);
    pfw_table_close(budget->ranks);
    pfw_table_close(budget->epochs);
    pfw_table_close(budget->steps);
    free(budget);
}

static pfw_status walk(pfw_reporter *reporter, pfw_budget_cuts cuts, pfw_error *error)
{
    return pfw_budget_walk(reporter, &reporter->budget->threads, &cuts, error);
}

static void add_times(pfw_table *table, size_t row, const pfw_budget_piece *piece)
{
    for (size_t at = 0; at < PFW_BUDGET_TIMES; at++)
        table->columns[at].cells[row] += piece->times_ns[at];
}

static bool add_to_rank(void *context, const pfw_budget_piece *piece)
{
    pfw_table *ranks = context;

    add_times(ranks, piece->row, piece);
    if (pfw_cell_at(ranks, PFW_BUDGET_BEGIN, piece->row) == PFW_MISSING)
        ranks->columns[PFW_BUDGET_BEGIN].cells[piece->row] = piece->time.begin_ns;
    ranks->columns[PFW_BUDGET_END].cells[piece->row] = piece->time.end_ns;
    return true;
}

static bool list_ranks(struct pfw_budget *budget, pfw_texts *texts)
{
    budget->ranks = pfw_table_open(texts, RANK_COLUMNS, PFW_BUDGET_COLUMNS);
    for (size_t row = 0; budget->ranks && row < budget->threads.rows.count; row++) {
        const pfw_main_thread *thread = &budget->threads.rows.items[row];
        pfw_cell cells[PFW_BUDGET_COLUMNS] = {
            [PFW_BUDGET_JOB] = thread->job, PFW_MISSING, PFW_MISSING};

        memcpy(cells + PFW_BUDGET_RUN_DIR, &thread->track.thread, sizeof(pfw_thread));
        if (!pfw_table_add_row(budget->ranks, cells))
            return false;
    }
    return budget->ranks;
}

static pfw_status measure_ranks(pfw_reporter *reporter, pfw_error *error)
{
    struct pfw_budget *budget = reporter->budget = calloc(1, sizeof *budget);

    if (!budget)
        return pfw_fail_memory(error);
    reporter->close_budget = close_budget;
    PFW_TRY(pfw_main_threads_find(&budget->threads, reporter, error));
    if (!list_ranks(budget, reporter->texts))
        return pfw_fail_memory(error);
    PFW_TRY(walk(reporter, (pfw_budget_cuts){.take = add_to_rank, budget->ranks}, error));
    return pfw_budget_add_aggregated(reporter, &budget->threads, budget->ranks,
                                     &budget->aggregated_calls, error);
}

pfw_status pfw_budget_ranks(pfw_reporter *reporter, const pfw_table **ranks, pfw_error *error)
{
    if (!reporter->budget)
        PFW_TRY(measure_ranks(reporter, error));
    reporter->estimated = PFW_MAX(reporter->estimated, reporter->budget->aggregated_calls);
    *ranks = reporter->budget->ranks;
    return PFW_OK;
}

const pfw_main_threads *pfw_budget_threads(const pfw_reporter *reporter)
{
    return &reporter->budget->threads;
}

/* Sets whether the budget can be cut in time. Aggregated I/O alone does not prevent that. */
static pfw_status begin_cutting(pfw_reporter *reporter, bool *is_possible, pfw_error *error)
{
    const pfw_table *ranks;

    PFW_TRY(pfw_budget_ranks(reporter, &ranks, error));
    reporter->left_out = PFW_MAX(reporter->left_out, reporter->budget->aggregated_calls);
    *is_possible = true;
    for (size_t at = PFW_BUDGET_COMPUTE; at < PFW_BUDGET_IO; at++)
        *is_possible &= !ranks->columns[at].approximate;
    return PFW_OK;
}

typedef struct {
    const pfw_table *ranks;
    bool *communicates; /* by job */
    pfw_period_sums epochs;
    pfw_period_sums steps;
    bool has_periods;
} period_tables;

static bool add_to_periods(void *context, const pfw_budget_piece *piece)
{
    period_tables *sums = context;
    pfw_cell job = pfw_cell_at(sums->ranks, PFW_BUDGET_JOB, piece->row);

    if (job == PFW_MISSING)
        return true;
    sums->has_periods |= piece->epoch != PFW_MISSING || piece->step != PFW_MISSING;
    return pfw_period_sums_add(&sums->epochs, piece, job, sums->communicates[job]) &&
           pfw_period_sums_add(&sums->steps, piece, job, sums->communicates[job]);
}

/* By job. NULL if memory is short. */
static bool *find_communication(pfw_reporter *reporter)
{
    const pfw_table *ranks = reporter->budget->ranks;
    bool *communicates = pfw_arena_array(&reporter->scratch, ranks->row_count + 1, sizeof(bool));

    for (size_t row = 0; communicates && row < ranks->row_count; row++) {
        pfw_cell job = pfw_cell_at(ranks, PFW_BUDGET_JOB, row);

        if (job != PFW_MISSING && pfw_cell_at(ranks, PFW_BUDGET_COMMUNICATION, row) > 0)
            communicates[job] = true;
    }
    return communicates;
}

static pfw_status measure_periods(pfw_reporter *reporter, pfw_error *error)
{
    struct pfw_budget *budget = reporter->budget;
    int64_t origin_ns = pfw_run_describe(reporter->run)->origin_ns;
    period_tables sums = {budget->ranks, find_communication(reporter),
                          .epochs = {budget->epochs, .origin_ns = origin_ns},
                          .steps = {budget->steps, .by_step = true, .origin_ns = origin_ns}};

    if (!sums.communicates)
        return pfw_fail_memory(error);

    pfw_status status =
        walk(reporter, (pfw_budget_cuts){.by_period = true, .take = add_to_periods, &sums}, error);

    if (status != PFW_OK || !sums.has_periods)
        budget->epochs->row_count = budget->steps->row_count = 0;
    pfw_period_sums_finish(&sums.epochs, sums.communicates);
    pfw_period_sums_finish(&sums.steps, sums.communicates);
    PFW_TRY(status);
    PFW_TRY(pfw_reporter_sort(reporter, budget->epochs, PFW_PERIOD_START, PFW_ASCENDING, error));
    return pfw_reporter_sort(reporter, budget->steps, PFW_PERIOD_START, PFW_ASCENDING, error);
}

pfw_status pfw_budget_periods(pfw_reporter *reporter, const pfw_table **epochs,
                              const pfw_table **steps, pfw_error *error)
{
    bool is_possible;

    PFW_TRY(begin_cutting(reporter, &is_possible, error));

    struct pfw_budget *budget = reporter->budget;

    if (!budget->epochs) {
        budget->epochs = pfw_table_open(reporter->texts, PERIOD_COLUMNS, PFW_PERIOD_COLUMNS);
        budget->steps = pfw_table_open(reporter->texts, PERIOD_COLUMNS, PFW_PERIOD_COLUMNS);
        if (!budget->epochs || !budget->steps)
            return pfw_fail_memory(error);
        if (is_possible)
            PFW_TRY(measure_periods(reporter, error));
    }
    *epochs = budget->epochs;
    *steps = budget->steps;
    return PFW_OK;
}

typedef struct {
    pfw_table *table;
    int64_t origin_ns;
    int64_t bucket_ns;
} piece_table;

/* Windows can cut a bucket into several pieces, which share a row. */
static bool add_piece(void *context, const pfw_budget_piece *piece)
{
    const piece_table *self = context;
    pfw_table *table = self->table;
    int64_t start_ns = piece->time.begin_ns - self->origin_ns;
    int64_t width_ns = self->bucket_ns;
    const pfw_cell cells[PFW_PIECE_COLUMNS] = {
        [PFW_PIECE_ROW] = (pfw_cell)piece->row,
        [PFW_PIECE_START] = start_ns - (start_ns % width_ns + width_ns) % width_ns};
    bool goes_on = table->row_count > 0;

    for (size_t at = PFW_PIECE_ROW; goes_on && at < PFW_PIECE_COLUMNS; at++)
        goes_on = cells[at] == pfw_cell_at(table, at, table->row_count - 1);
    if (!goes_on && !pfw_table_add_row(table, cells))
        return false;
    add_times(table, table->row_count - 1, piece);
    return true;
}

pfw_status pfw_budget_buckets(pfw_reporter *reporter, int64_t bucket_ns, const pfw_table **pieces,
                              pfw_error *error)
{
    bool is_possible;

    PFW_TRY(begin_cutting(reporter, &is_possible, error));

    pfw_table *table = pfw_working_table(reporter, PIECE_COLUMNS, PFW_PIECE_COLUMNS);

    if (!table)
        return pfw_fail_memory(error);
    *pieces = table;

    piece_table buckets = {table, pfw_run_describe(reporter->run)->origin_ns, bucket_ns};

    return is_possible
               ? walk(reporter, (pfw_budget_cuts){false, bucket_ns, add_piece, &buckets}, error)
               : PFW_OK;
}

const char *pfw_budget_label(pfw_reporter *reporter, size_t row)
{
    const pfw_table *ranks = reporter->budget->ranks;
    const pfw_main_threads *threads = &reporter->budget->threads;
    bool has_rank = pfw_cell_at(ranks, PFW_BUDGET_RANK, row) != PFW_MISSING && !threads->mixes_jobs;
    size_t column = has_rank ? PFW_BUDGET_RANK : PFW_BUDGET_PROCESS;
    const char *label = pfw_reporter_format(reporter, "%s %s", ranks->columns[column].name,
                                            pfw_reporter_shown(reporter, ranks, column, row));

    if (threads->job_count <= 1)
        return label;
    return pfw_reporter_format(reporter, "%s of %s", label,
                               pfw_reporter_shown(reporter, ranks, PFW_BUDGET_RUN_DIR, row));
}
