/* Which rank is slow, and from what. */
#include "report/budget/advice.h"
#include "report/kinds.h"
#include "report/ranks/rows.h"
#include "report/ranks/stragglers.h"
#include "report/ranks/unions.h"

enum {
    NAMED_STRAGGLERS = 3
};

static pfw_status add_times(pfw_reporter *reporter, pfw_table *rows, pfw_error *error)
{
    PFW_TRY(pfw_rank_rows_unions(reporter, rows, error));
    return pfw_rank_rows_aggregate(reporter, rows, pfw_reporter_roles(reporter, PFW_ROLES_OF_IO),
                                   (pfw_aggregation){PFW_AGGREGATE_SUM, "size", .name = "bytes"},
                                   error);
}

static bool add_verdicts(pfw_reporter *reporter, pfw_table *rows, const pfw_stragglers *found)
{
    pfw_cell *verdicts = pfw_reporter_add_column(reporter, rows, "straggler", PFW_TYPE_BOOLEAN);
    pfw_cell *causes = pfw_reporter_add_column(reporter, rows, "cause", PFW_TYPE_TEXT);
    pfw_cell *excesses = pfw_reporter_add_column(reporter, rows, "excess", PFW_TYPE_REAL);

    if (!verdicts || !causes || !excesses)
        return false;
    for (size_t row = 0; row < rows->row_count; row++) {
        const pfw_rank_verdict *verdict = &found->verdicts[row];

        verdicts[row] = verdict->is_compared ? verdict->is_straggler : PFW_MISSING;
        excesses[row] = verdict->is_straggler ? pfw_cell_from_real(verdict->excess_ns)
                        : verdict->is_compared
                            ? pfw_cell_from_real((double)pfw_budget_busy(found->ranks, row))
                            : PFW_MISSING;
        causes[row] = verdict->is_straggler
                          ? pfw_reporter_text(reporter, found->ranks->columns[verdict->cause].name)
                          : PFW_MISSING;
    }
    return true;
}

static pfw_status name_stragglers(pfw_reporter *reporter, const pfw_table *rows,
                                  const pfw_stragglers *found, pfw_error *error)
{
    pfw_table numbered = *rows;
    pfw_cell *numbers = pfw_reporter_add_column(reporter, &numbered, "row", PFW_TYPE_ID);
    pfw_table *worst;

    if (!numbers)
        return pfw_fail_memory(error);
    for (size_t row = 0; row < rows->row_count; row++)
        numbers[row] = (pfw_cell)row;

    pfw_plan *plan = pfw_plan_open_table(&numbered);

    pfw_plan_sort(plan, "straggler", PFW_DESCENDING);
    pfw_plan_sort(plan, "excess", PFW_DESCENDING);
    pfw_plan_sort(plan, "row", PFW_ASCENDING);
    pfw_plan_limit(plan, PFW_MIN(found->count, (size_t)NAMED_STRAGGLERS));
    pfw_plan_project(plan, "row");
    PFW_TRY(pfw_reporter_ask(reporter, plan, &worst, error));

    for (size_t at = 0; at < worst->row_count; at++)
        pfw_reporter_note(
            reporter, PFW_NOTE_FINDING, "Straggler: %s.",
            pfw_straggler_describe(reporter, found, (size_t)pfw_cell_at(worst, 0, at)));
    if (found->count > NAMED_STRAGGLERS)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "There are %s stragglers in all.",
                          pfw_human_count((int64_t)found->count).text);
    return PFW_OK;
}

/* Rows with a rank come first. */
static bool has_several_ranks(const pfw_table *ranks)
{
    return ranks->row_count > 1 && pfw_cell_at(ranks, PFW_BUDGET_RANK, 1) != PFW_MISSING &&
           pfw_cell_at(ranks, PFW_BUDGET_JOB, 0) == pfw_cell_at(ranks, PFW_BUDGET_JOB, 1);
}

static pfw_status note_verdict(pfw_reporter *reporter, const pfw_table *rows,
                               const pfw_stragglers *found, pfw_error *error)
{
    if (pfw_warn_of_mixed_jobs(reporter) || !rows->row_count)
        return PFW_OK;
    if (found->is_one_host)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "Slow host: the stragglers are the %zu ranks of %s; %s.", found->count,
                          pfw_reporter_shown(reporter, found->ranks, PFW_BUDGET_HOST, found->worst),
                          pfw_straggler_describe(reporter, found, found->worst));
    else if (found->count)
        return name_stragglers(reporter, rows, found, error);
    else if (found->compared)
        pfw_reporter_note(reporter, PFW_NOTE_FINDING, "No rank is a straggler.%s%s",
                          found->remark ? " " : "", found->remark ? found->remark : "");
    else if (rows->row_count > 1 && !(reporter->roles & PFW_BUDGET_ROLES))
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "No selected span is I/O or has a role, so the ranks cannot be compared. "
                          "--phase gives roles to the job's own spans.");
    else if (has_several_ranks(found->ranks))
        pfw_reporter_note(
            reporter, PFW_NOTE_FINDING,
            "The ranks cannot be compared, since the selected spans do not tell their work from "
            "their waits for each other. --phase gives roles to the job's own spans.");
    else
        pfw_reporter_note(reporter, PFW_NOTE_FINDING,
                          "There are no ranks to compare with each other.");
    return PFW_OK;
}

static pfw_status make_ranks(pfw_reporter *reporter, pfw_error *error)
{
    static const char *const shown[] = {"rank",  "host",      "compute", "waiting", "io",
                                        "bytes", "straggler", "cause",   NULL};
    static const char *const worst_first[] = {"straggler", "excess", "io", NULL};
    static const char *const needed[] = {"compute", "waiting", "io", "cause", NULL};
    const pfw_section_spec spec = {"ranks",
                                   "Time of each rank, with its workers; worst first",
                                   .shown = 32,
                                   .hides_empty = pfw_selects_profile(reporter),
                                   .chart = PFW_CHART_BARS,
                                   .series = {"compute", "waiting", "io"}};
    pfw_stragglers found;

    PFW_TRY(pfw_stragglers_find(reporter, false, &found, error));

    pfw_table rows = pfw_rank_rows(found.ranks);

    PFW_TRY(add_times(reporter, &rows, error));
    if (!add_verdicts(reporter, &rows, &found))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_rank_rows_section(reporter, spec, &rows,
                                  (pfw_rank_layout){shown, worst_first, needed}, error));
    PFW_TRY(note_verdict(reporter, &rows, &found, error));
    pfw_reporter_warn_of_sizes(reporter);
    pfw_reporter_note(
        reporter, PFW_NOTE_METHOD,
        "Stragglers are the ranks that diagnose finds to fall behind, whatever the cause; it has "
        "the evidence. An empty time was not recorded, or not selected.%s",
        pfw_computing_note(reporter));
    return PFW_OK;
}

const pfw_report_kind PFW_RANKS_REPORT = {
    .heading = "Which rank is slow",
    .make = make_ranks,
    .applies_to = PFW_ROLE(COMPUTE) | PFW_ROLE(WAIT) | PFW_ROLES_OF_IO | PFW_ROLE(OPERATOR) |
                  PFW_ROLE(GPU_COMPUTE),
};
