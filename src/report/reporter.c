/* A reporter's life, and the questions that it asks of the run. */
#include "report/reporter.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "expr/expression.h"
#include "expr/selection.h"

enum {
    MOST_SCANS = 3 /* of a run that keeps changing */
};

pfw_event_class pfw_totals_class(const pfw_reporter *reporter, size_t row)
{
    return pfw_classify(reporter->texts, pfw_cell_at(reporter->totals, PFW_TOTALS_CAT, row),
                        pfw_cell_at(reporter->totals, PFW_TOTALS_NAME, row));
}

pfw_cell pfw_role_total(pfw_reporter *reporter, pfw_role role, size_t column)
{
    unsigned lowest = PFW_GENERATIONS;
    pfw_cell total = PFW_MISSING;

    for (size_t row = 0; (reporter->roles & 1U << role) && row < reporter->totals->row_count;
         row++) {
        pfw_event_class event_class = pfw_totals_class(reporter, row);

        if (event_class.role != role || event_class.generation > lowest)
            continue;
        if (event_class.generation < lowest)
            total = PFW_MISSING;
        lowest = event_class.generation;
        pfw_reporter_add(reporter, &total, pfw_cell_at(reporter->totals, column, row));
    }
    return total;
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
    if ((reporter->roles & (PFW_ROLE(READ) | PFW_ROLE(WRITE))) &&
        pfw_role_total(reporter, PFW_ROLE_READ, PFW_TOTALS_SUM_SIZE) == PFW_MISSING &&
        pfw_role_total(reporter, PFW_ROLE_WRITE, PFW_TOTALS_SUM_SIZE) == PFW_MISSING)
        pfw_reporter_note(
            reporter, PFW_NOTE_WARNING,
            "the trace has no arguments, so no bytes or files; " PFW_RECORD_ARGUMENTS);
}

pfw_status pfw_reporter_open(pfw_reporter *reporter, pfw_error *error)
{
    const pfw_query query = {.selection = reporter->options->selection,
                             .group_by = "cat,name",
                             .aggregates = "count,sum:dur,mean:dur,max:dur,sum:size",
                             .sort = "-sum_dur,-count,cat,name"};
    pfw_query_stats stats = {0};

    reporter->texts = pfw_run_texts(reporter->run);
    PFW_TRY(pfw_query_collect(reporter->run, &query, &reporter->totals, &stats, error));
    reporter->cut = stats.cut;
    pfw_reporter_take_stats(reporter, &stats);
    for (size_t row = 0; row < reporter->totals->row_count; row++)
        reporter->roles |= 1U << pfw_totals_class(reporter, row).role;
    return PFW_OK;
}

void pfw_reporter_close(pfw_reporter *reporter)
{
    pfw_table_close(reporter->totals);
    pfw_table_close(reporter->rank_times);
    pfw_arena_free(&reporter->scratch);
    free(reporter->answers.items);
    free(reporter->selections.items);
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

    while (reporter->answers.count > 0)
        pfw_table_close(reporter->answers.items[--reporter->answers.count]);
    while (reporter->selections.count > 0)
        pfw_selection_close(reporter->selections.items[--reporter->selections.count]);
    pfw_arena_clear(&reporter->scratch);
    return reporter->failed ? pfw_fail_memory(error) : status;
}

/* A report asks about the same calls several times, so these are not added up. */
void pfw_reporter_take_stats(pfw_reporter *reporter, const pfw_query_stats *stats)
{
    reporter->left_out = PFW_MAX(reporter->left_out, stats->left_out);
    reporter->estimated = PFW_MAX(reporter->estimated, stats->estimated);
}

pfw_status pfw_reporter_ask_run(pfw_reporter *reporter, pfw_run *run, pfw_query query,
                                pfw_table **answer, pfw_error *error)
{
    pfw_query_stats stats = {0};

    if (!PFW_RESERVE(reporter->answers, reporter->answers.count + 1))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_query_collect(run, &query, answer, &stats, error));
    reporter->answers.items[reporter->answers.count++] = *answer;
    pfw_reporter_take_stats(reporter, &stats);
    return PFW_OK;
}

pfw_status pfw_reporter_ask(pfw_reporter *reporter, pfw_query query, pfw_table **answer,
                            pfw_error *error)
{
    return pfw_reporter_ask_run(reporter, reporter->run, query, answer, error);
}

pfw_status pfw_reporter_scan(pfw_reporter *reporter, const pfw_selection *selection,
                             const pfw_consumer *consumer, void (*forget)(void *context),
                             pfw_error *error)
{
    for (unsigned tries = 1;; tries++) {
        pfw_query_stats stats = {0};
        pfw_status status = pfw_scan(reporter->run, selection, consumer, &stats, error);

        if ((status != PFW_DAMAGED && status != PFW_CHANGED) || tries == MOST_SCANS) {
            pfw_reporter_take_stats(reporter, &stats);
            return status;
        }
        PFW_TRY(pfw_run_recover(reporter->run, status, error));
        forget(consumer->context);
    }
}

static pfw_status open_narrower(pfw_reporter *reporter, const pfw_selection *original,
                                pfw_selection **narrower, pfw_error *error)
{
    if (!PFW_RESERVE(reporter->selections, reporter->selections.count + 1))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_selection_narrow(original, narrower, error));
    reporter->selections.items[reporter->selections.count++] = *narrower;
    return PFW_OK;
}

pfw_status pfw_reporter_narrow(pfw_reporter *reporter, const pfw_selection **selection,
                               const char *flag, const char *value, pfw_error *error)
{
    pfw_selection *narrower;

    PFW_TRY(open_narrower(reporter, *selection, &narrower, error));
    *selection = narrower;
    return pfw_selection_add(narrower, flag, value, error);
}

pfw_status pfw_reporter_select(pfw_reporter *reporter, pfw_roles roles,
                               const pfw_selection **selection, pfw_error *error)
{
    pfw_selection *narrower;

    PFW_TRY(open_narrower(reporter, reporter->options->selection, &narrower, error));
    *selection = narrower;
    if (!(roles & reporter->roles))
        return pfw_selection_add(narrower, "where", "not has(name)", error);

    for (size_t row = 0; row < reporter->totals->row_count; row++) {
        pfw_cell name = pfw_cell_at(reporter->totals, PFW_TOTALS_NAME, row);

        if ((roles & 1U << pfw_totals_class(reporter, row).role) &&
            !pfw_cell_is(reporter->texts, name, ""))
            PFW_TRY(pfw_selection_add_name(narrower, pfw_texts_get(reporter->texts, name), error));
    }
    return PFW_OK;
}

pfw_status pfw_reporter_keep_single(pfw_reporter *reporter, const pfw_selection **selection,
                                    pfw_error *error)
{
    pfw_query query = {.selection = *selection, .aggregates = "count"};
    pfw_table *calls;

    if (pfw_run_describe(reporter->run)->aggregated_calls == 0)
        return PFW_OK;
    PFW_TRY(pfw_reporter_narrow(reporter, &query.selection, "where", "kind == aggregated", error));
    PFW_TRY(pfw_reporter_ask(reporter, query, &calls, error));
    if (calls->row_count > 0)
        reporter->left_out += (uint64_t)pfw_reporter_wide(reporter, pfw_cell_at(calls, 0, 0));
    return pfw_reporter_narrow(reporter, selection, "where", "kind != aggregated", error);
}

pfw_status pfw_reporter_keep_span(pfw_reporter *reporter, const pfw_selection **selection,
                                  pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(reporter->run);

    if (facts->origin_ns == PFW_MISSING || pfw_selection_counters(*selection) ||
        (!facts->stray_events && facts->first_ns >= facts->origin_ns))
        return PFW_OK;
    return pfw_reporter_narrow(
        reporter, selection, "ts",
        pfw_reporter_format(reporter, "0ns..%" PRIu64 "ns",
                            (uint64_t)facts->last_ns - (uint64_t)facts->origin_ns + 1),
        error);
}
