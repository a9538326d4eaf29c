/* The totals that all reports start from, and the running of their plans. */
#include "report/reporter.h"

#include "base/suggest.h"
#include "model/run.h"

pfw_role pfw_totals_role(const pfw_reporter *reporter, size_t row)
{
    return pfw_run_classify(reporter->run, pfw_cell_at(reporter->totals, PFW_TOTALS_CAT, row),
                            pfw_cell_at(reporter->totals, PFW_TOTALS_NAME, row))
        .role;
}

pfw_cell pfw_role_total(pfw_reporter *reporter, pfw_roles roles, pfw_total total)
{
    pfw_cell sum = PFW_MISSING;

    for (size_t row = 0; row < reporter->role_totals->row_count; row++)
        if (roles & 1U << pfw_cell_at(reporter->role_totals, 0, row))
            pfw_reporter_add(reporter, &sum, pfw_cell_at(reporter->role_totals, total, row));
    return sum;
}

const char *pfw_reporter_suggest(pfw_reporter *reporter, const char *typed)
{
    pfw_suggestions near = {.typed = pfw_bytes_of(typed)};
    pfw_buffer text = {0};

    for (size_t row = 0; row < reporter->totals->row_count; row++) {
        pfw_bytes name =
            pfw_texts_get(reporter->texts, pfw_cell_at(reporter->totals, PFW_TOTALS_NAME, row));

        if (pfw_bytes_is(name, typed))
            return "";
        pfw_suggestions_offer(&near, name);
    }
    pfw_suggestions_write(&text, &near);
    return pfw_reporter_keep(reporter, &text);
}

void pfw_reporter_warn_of_sizes(pfw_reporter *reporter)
{
    const pfw_roles sized = PFW_ROLE(READ) | PFW_ROLE(WRITE);

    if ((reporter->roles & sized) &&
        pfw_role_total(reporter, sized, PFW_TOTAL_BYTES) == PFW_MISSING)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "no read or write has a size, so there are no bytes; " PFW_RECORD_ARGUMENTS);
}

/* A report asks about the same calls several times, so these are not added up. */
static void take_stats(pfw_reporter *reporter, const pfw_query_stats *stats)
{
    reporter->left_out = PFW_MAX(reporter->left_out, stats->left_out);
    reporter->estimated = PFW_MAX(reporter->estimated, stats->estimated);
}

static pfw_status total_names(pfw_reporter *reporter, pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, NULL);
    pfw_query_stats stats = {0};

    pfw_plan_group_by(plan, "cat");
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){.function = PFW_AGGREGATE_COUNT});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MEAN, .column = "dur"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_MAX, .column = "dur"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "size"});
    pfw_plan_sort(plan, "sum_dur", PFW_DESCENDING);
    pfw_plan_sort(plan, "count", PFW_DESCENDING);
    pfw_plan_sort(plan, "cat", PFW_ASCENDING);
    pfw_plan_sort(plan, "name", PFW_ASCENDING);

    pfw_status status = pfw_plan_collect(reporter->run, plan, &reporter->totals, &stats, error);

    pfw_plan_close(plan);
    reporter->cut = stats.cut;
    take_stats(reporter, &stats);
    return status;
}

static pfw_status total_roles(pfw_reporter *reporter, pfw_error *error)
{
    pfw_table totals = *reporter->totals;

    if (!pfw_reporter_add_roles(reporter, &totals))
        return pfw_fail_memory(error);

    pfw_plan *plan = pfw_plan_open_table(&totals);

    pfw_plan_group_by(plan, "role");
    pfw_plan_group_by(plan, "generation");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "count", "calls"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "sum_dur", "time"});
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "sum_size", "bytes"});
    pfw_plan_sort(plan, "role", PFW_ASCENDING);
    pfw_plan_sort(plan, "generation", PFW_ASCENDING);

    pfw_status status = pfw_plan_collect(reporter->run, plan, &reporter->role_totals, NULL, error);

    pfw_plan_close(plan);
    return status;
}

pfw_status pfw_reporter_open(pfw_reporter *reporter, pfw_error *error)
{
    reporter->texts = pfw_run_texts(reporter->run);
    PFW_TRY(total_names(reporter, error));
    PFW_TRY(pfw_reporter_find_own_kernels(reporter, error));
    PFW_TRY(total_roles(reporter, error));

    pfw_table_keep_first(reporter->role_totals, 1);
    for (size_t row = 0; row < reporter->role_totals->row_count; row++)
        reporter->roles |= 1U << pfw_cell_at(reporter->role_totals, 0, row);
    /* LTTng's instants have the category kernel too. */
    if (pfw_role_total(reporter, PFW_ROLES_OF_GPU, PFW_TOTAL_TIME) == PFW_MISSING)
        reporter->roles &= ~PFW_ROLES_OF_GPU;
    return PFW_OK;
}

void pfw_reporter_close(pfw_reporter *reporter)
{
    pfw_table_close(reporter->totals);
    pfw_table_close(reporter->role_totals);
    pfw_table_close(reporter->rank_times);
    pfw_table_close(reporter->verdicts);
    if (reporter->budget)
        reporter->close_budget(reporter->budget);
    pfw_arena_free(&reporter->scratch);
    free(reporter->answers.items);
}

static void warn_of_aggregated_rows(pfw_reporter *reporter)
{
    pfw_human left_out = pfw_human_count((int64_t)reporter->left_out);
    pfw_human cut = pfw_human_count((int64_t)reporter->cut);
    pfw_human estimated = pfw_human_count((int64_t)reporter->estimated);

    if (reporter->cut)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "the window cuts aggregated rows of %s calls, and each row counts only if "
            "its interval starts inside",
            cut.text);
    if (reporter->left_out && reporter->estimated)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "of the calls in aggregated rows, %s were counted at their row's mean (~) "
            "and %s left out where single calls are needed; " PFW_RECORD_SINGLY,
            estimated.text, left_out.text);
    else if (reporter->left_out)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "%s calls in aggregated rows were left out where single calls are "
                          "needed; " PFW_RECORD_SINGLY,
                          left_out.text);
    else if (reporter->estimated)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "%s calls in aggregated rows were counted at their row's mean (~); for "
                          "exact figures, " PFW_RECORD_SINGLY,
                          estimated.text);
}

pfw_status pfw_reporter_make(pfw_reporter *reporter, const char *report, pfw_report_maker *maker,
                             pfw_error *error)
{
    reporter->report = report;
    pfw_status status = maker(reporter, error);

    warn_of_aggregated_rows(reporter);
    reporter->left_out = 0;
    reporter->estimated = 0;
    reporter->cut = 0;
    reporter->spills_early = false;

    while (reporter->answers.count > 0)
        pfw_table_close(reporter->answers.items[--reporter->answers.count]);
    pfw_builder_free(&reporter->tests);
    reporter->tests = (pfw_builder){0};
    pfw_arena_clear(&reporter->scratch);
    return reporter->failed ? pfw_fail_memory(error) : status;
}

pfw_plan *pfw_reporter_plan(const pfw_reporter *reporter, const pfw_expression *test)
{
    pfw_plan *plan = pfw_plan_open(reporter->options->selection);

    if (test)
        pfw_plan_filter(plan, test);
    return plan;
}

/* Gives the run's setting, to be put back after the plan. */
static uint64_t limit_memory(const pfw_reporter *reporter)
{
    const uint64_t early_bytes = 128 << 20;
    uint64_t chosen_bytes = reporter->run->options.memory_bytes;

    if (reporter->spills_early && !chosen_bytes)
        reporter->run->options.memory_bytes = early_bytes;
    return chosen_bytes;
}

pfw_status pfw_reporter_ask(pfw_reporter *reporter, pfw_plan *plan, pfw_table **answer,
                            pfw_error *error)
{
    uint64_t chosen_bytes = limit_memory(reporter);
    pfw_query_stats stats = {0};
    pfw_status status = PFW_RESERVE(reporter->answers, reporter->answers.count + 1)
                            ? pfw_builder_status(&reporter->tests, error)
                            : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = pfw_plan_collect(reporter->run, plan, answer, &stats, error);
    if (status == PFW_OK)
        reporter->answers.items[reporter->answers.count++] = *answer;
    pfw_plan_close(plan);
    take_stats(reporter, &stats);
    reporter->run->options.memory_bytes = chosen_bytes;
    return status;
}

typedef struct {
    bool (*take)(void *context, const pfw_table *batch);
    void *context;
} receiver;

static pfw_status emit(void *context, unsigned worker, const pfw_table *batch, pfw_error *error)
{
    const receiver *self = context;

    (void)worker;
    return self->take(self->context, batch) ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_reporter_stream(pfw_reporter *reporter, pfw_plan *plan,
                               bool (*take)(void *context, const pfw_table *batch), void *context,
                               pfw_error *error)
{
    const pfw_sink sink = {.emit = emit, .context = &(receiver){take, context}};
    uint64_t chosen_bytes = limit_memory(reporter);
    pfw_query_stats stats = {0};
    pfw_status status = pfw_builder_status(&reporter->tests, error);

    if (status == PFW_OK)
        status = pfw_plan_run(reporter->run, plan, take ? &sink : NULL, &stats, error);
    reporter->run->options.memory_bytes = chosen_bytes;
    pfw_plan_close(plan);
    take_stats(reporter, &stats);
    return status;
}
