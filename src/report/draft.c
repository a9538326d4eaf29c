/* A draft's life, and the questions that it asks of the run. */
#include "report/draft.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "expr/expression.h"
#include "expr/selection.h"

enum {
    MOST_SCANS = 3 /* of a run that keeps changing */
};

pfw_purpose pfw_census_purpose(const pfw_draft *draft, size_t row)
{
    return pfw_purpose_of(draft->texts, pfw_cell_at(draft->census, PFW_CENSUS_CAT, row),
                          pfw_cell_at(draft->census, PFW_CENSUS_NAME, row));
}

pfw_cell pfw_census_total(pfw_draft *draft, pfw_role role, size_t column)
{
    unsigned lowest = PFW_GENERATIONS;
    pfw_cell total = PFW_MISSING;

    for (size_t row = 0; (draft->roles & 1U << role) && row < draft->census->row_count; row++) {
        pfw_purpose purpose = pfw_census_purpose(draft, row);

        if (purpose.role != role || purpose.generation > lowest)
            continue;
        if (purpose.generation < lowest)
            total = PFW_MISSING;
        lowest = purpose.generation;
        pfw_draft_add(draft, &total, pfw_cell_at(draft->census, column, row));
    }
    return total;
}

const char *pfw_census_suggest(pfw_draft *draft, const char *typed)
{
    pfw_suggestions near = {.typed = pfw_bytes_of(typed)};
    pfw_buffer text = {0};

    for (size_t row = 0; row < draft->census->row_count; row++) {
        pfw_bytes name =
            pfw_texts_get(draft->texts, pfw_cell_at(draft->census, PFW_CENSUS_NAME, row));

        if (pfw_bytes_is(name, typed))
            return "";
        pfw_suggestions_offer(&near, name);
    }
    pfw_suggestions_write(&text, &near);
    return pfw_draft_keep(draft, &text);
}

void pfw_draft_warn_of_sizes(pfw_draft *draft)
{
    if ((draft->roles & (PFW_ROLE(READ) | PFW_ROLE(WRITE))) &&
        pfw_census_total(draft, PFW_ROLE_READ, PFW_CENSUS_SUM_SIZE) == PFW_MISSING &&
        pfw_census_total(draft, PFW_ROLE_WRITE, PFW_CENSUS_SUM_SIZE) == PFW_MISSING)
        pfw_draft_note(draft, PFW_NOTE_WARNING,
                       "the trace has no arguments, so no bytes or files; " PFW_RECORD_ARGUMENTS);
}

pfw_status pfw_draft_open(pfw_draft *draft, pfw_error *error)
{
    const pfw_query query = {.selection = draft->options->selection,
                             .group_by = "cat,name",
                             .aggregates = "count,sum:dur,mean:dur,max:dur,sum:size",
                             .sort = "-sum_dur,-count,cat,name"};
    pfw_query_stats stats = {0};

    draft->texts = pfw_run_texts(draft->run);
    PFW_TRY(pfw_query_collect(draft->run, &query, &draft->census, &stats, error));
    draft->cut = stats.cut;
    pfw_draft_take_stats(draft, &stats);
    for (size_t row = 0; row < draft->census->row_count; row++)
        draft->roles |= 1U << pfw_census_purpose(draft, row).role;
    return PFW_OK;
}

void pfw_draft_close(pfw_draft *draft)
{
    pfw_table_close(draft->census);
    pfw_table_close(draft->rank_times);
    pfw_arena_free(&draft->scratch);
    free(draft->answers.items);
    free(draft->selections.items);
}

static void warn_of_aggregated_rows(pfw_draft *draft)
{
    pfw_human left_out = pfw_human_count((int64_t)draft->left_out);
    pfw_human cut = pfw_human_count((int64_t)draft->cut);
    pfw_human estimated = pfw_human_count((int64_t)draft->estimated);

    if (draft->cut)
        pfw_draft_note(draft, PFW_NOTE_WARNING,
                       "the window cuts aggregated rows of %s calls, and each row counts only if "
                       "its interval starts inside",
                       cut.text);
    if (draft->left_out && draft->estimated)
        pfw_draft_note(draft, PFW_NOTE_WARNING,
                       "of the calls in aggregated rows, %s were counted at their row's mean (~) "
                       "and %s left out where single calls are needed; " PFW_RECORD_SINGLY,
                       estimated.text, left_out.text);
    else if (draft->left_out)
        pfw_draft_note(draft, PFW_NOTE_WARNING,
                       "%s calls in aggregated rows were left out where single calls are "
                       "needed; " PFW_RECORD_SINGLY,
                       left_out.text);
    else if (draft->estimated)
        pfw_draft_note(draft, PFW_NOTE_WARNING,
                       "%s calls in aggregated rows were counted at their row's mean (~); for "
                       "exact figures, " PFW_RECORD_SINGLY,
                       estimated.text);
}

pfw_status pfw_draft_make(pfw_draft *draft, const char *report, pfw_report_maker *maker,
                          pfw_error *error)
{
    draft->report = report;
    pfw_status status = maker(draft, error);

    warn_of_aggregated_rows(draft);
    draft->left_out = 0;
    draft->estimated = 0;
    draft->cut = 0;

    while (draft->answers.count > 0)
        pfw_table_close(draft->answers.items[--draft->answers.count]);
    while (draft->selections.count > 0)
        pfw_selection_close(draft->selections.items[--draft->selections.count]);
    pfw_arena_clear(&draft->scratch);
    return draft->failed ? pfw_fail_memory(error) : status;
}

/* A report asks about the same calls several times, so these are not added up. */
void pfw_draft_take_stats(pfw_draft *draft, const pfw_query_stats *stats)
{
    draft->left_out = PFW_MAX(draft->left_out, stats->left_out);
    draft->estimated = PFW_MAX(draft->estimated, stats->estimated);
}

pfw_status pfw_draft_ask_run(pfw_draft *draft, pfw_run *run, pfw_query query, pfw_table **answer,
                             pfw_error *error)
{
    pfw_query_stats stats = {0};

    if (!PFW_RESERVE(draft->answers, draft->answers.count + 1))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_query_collect(run, &query, answer, &stats, error));
    draft->answers.items[draft->answers.count++] = *answer;
    pfw_draft_take_stats(draft, &stats);
    return PFW_OK;
}

pfw_status pfw_draft_ask(pfw_draft *draft, pfw_query query, pfw_table **answer, pfw_error *error)
{
    return pfw_draft_ask_run(draft, draft->run, query, answer, error);
}

pfw_status pfw_draft_scan(pfw_draft *draft, const pfw_selection *selection,
                          const pfw_consumer *consumer, void (*forget)(void *context),
                          pfw_error *error)
{
    for (unsigned tries = 1;; tries++) {
        pfw_query_stats stats = {0};
        pfw_status status = pfw_scan(draft->run, selection, consumer, &stats, error);

        if ((status != PFW_DAMAGED && status != PFW_CHANGED) || tries == MOST_SCANS) {
            pfw_draft_take_stats(draft, &stats);
            return status;
        }
        PFW_TRY(pfw_run_recover(draft->run, status, error));
        forget(consumer->context);
    }
}

static pfw_status open_narrower(pfw_draft *draft, const pfw_selection *original,
                                pfw_selection **narrower, pfw_error *error)
{
    if (!PFW_RESERVE(draft->selections, draft->selections.count + 1))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_selection_narrow(original, narrower, error));
    draft->selections.items[draft->selections.count++] = *narrower;
    return PFW_OK;
}

pfw_status pfw_draft_narrow(pfw_draft *draft, const pfw_selection **selection, const char *flag,
                            const char *value, pfw_error *error)
{
    pfw_selection *narrower;

    PFW_TRY(open_narrower(draft, *selection, &narrower, error));
    *selection = narrower;
    return pfw_selection_add(narrower, flag, value, error);
}

pfw_status pfw_draft_select(pfw_draft *draft, pfw_roles roles, const pfw_selection **selection,
                            pfw_error *error)
{
    pfw_selection *narrower;

    PFW_TRY(open_narrower(draft, draft->options->selection, &narrower, error));
    *selection = narrower;
    if (!(roles & draft->roles))
        return pfw_selection_add(narrower, "where", "not has(name)", error);

    for (size_t row = 0; row < draft->census->row_count; row++) {
        pfw_cell name = pfw_cell_at(draft->census, PFW_CENSUS_NAME, row);

        if ((roles & 1U << pfw_census_purpose(draft, row).role) &&
            !pfw_cell_is(draft->texts, name, ""))
            PFW_TRY(pfw_selection_add_name(narrower, pfw_texts_get(draft->texts, name), error));
    }
    return PFW_OK;
}

pfw_status pfw_draft_keep_single(pfw_draft *draft, const pfw_selection **selection,
                                 pfw_error *error)
{
    pfw_query query = {.selection = *selection, .aggregates = "count"};
    pfw_table *calls;

    if (pfw_run_describe(draft->run)->aggregated_calls == 0)
        return PFW_OK;
    PFW_TRY(pfw_draft_narrow(draft, &query.selection, "where", "kind == aggregated", error));
    PFW_TRY(pfw_draft_ask(draft, query, &calls, error));
    if (calls->row_count > 0)
        draft->left_out += (uint64_t)pfw_draft_wide(draft, pfw_cell_at(calls, 0, 0));
    return pfw_draft_narrow(draft, selection, "where", "kind != aggregated", error);
}

pfw_status pfw_draft_keep_span(pfw_draft *draft, const pfw_selection **selection, pfw_error *error)
{
    const pfw_run_facts *facts = pfw_run_describe(draft->run);

    if (facts->origin_ns == PFW_MISSING || pfw_selection_counters(*selection) ||
        (!facts->stray_events && facts->first_ns >= facts->origin_ns))
        return PFW_OK;
    return pfw_draft_narrow(
        draft, selection, "ts",
        pfw_draft_format(draft, "0ns..%" PRIu64 "ns",
                         (uint64_t)facts->last_ns - (uint64_t)facts->origin_ns + 1),
        error);
}
