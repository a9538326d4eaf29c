#include "report/budget/advice.h"

#include "base/c_locale.h"
#include "model/run.h"

enum {
    LISTED_SPANS = 3
};

enum {
    CAT,
    NAME,
    TIME
};

static pfw_status ask_spans(pfw_reporter *reporter, const pfw_thread *thread, pfw_table **spans,
                            pfw_error *error)
{
    pfw_plan *plan = pfw_reporter_plan(reporter, NULL);
    pfw_cell pid = thread->cells[PFW_THREAD_PID];
    pfw_cell tid = thread->cells[PFW_THREAD_TID];

    if (pid != PFW_MISSING)
        pfw_plan_filter(plan, pfw_expr_between(&reporter->tests, "pid", pid, pid));
    if (tid != PFW_MISSING)
        pfw_plan_filter(plan, pfw_expr_between(&reporter->tests, "tid", tid, tid));
    pfw_plan_group_by(plan, "cat");
    pfw_plan_group_by(plan, "name");
    pfw_plan_aggregate(plan, (pfw_aggregation){PFW_AGGREGATE_SUM, .column = "dur"});
    pfw_plan_sort(plan, "sum_dur", PFW_DESCENDING);
    return pfw_reporter_ask(reporter, plan, spans, error);
}

static bool is_own_span(pfw_reporter *reporter, const pfw_table *spans, size_t row)
{
    pfw_cell cat = pfw_cell_at(spans, CAT, row);
    pfw_cell name = pfw_cell_at(spans, NAME, row);

    return pfw_reporter_wide(reporter, pfw_cell_at(spans, TIME, row)) > 0 &&
           pfw_cell_is_text(name) &&
           (reporter->run->has_own_kernels ||
            pfw_gpu_part_of_cell(reporter->texts, cat) == PFW_GPU_NONE) &&
           !pfw_cell_is(reporter->texts, cat, "python_function") &&
           !pfw_bytes_starts_with(pfw_texts_get(reporter->texts, name), "MPI_") &&
           !pfw_names_profiler_step(pfw_texts_get(reporter->texts, name)) &&
           pfw_run_classify(reporter->run, cat, name).role == PFW_ROLE_NONE;
}

pfw_status pfw_list_own_spans(pfw_reporter *reporter, const char **names, pfw_error *error)
{
    const pfw_main_threads *threads = pfw_budget_threads(reporter);
    pfw_table *spans;

    *names = NULL;
    if (!threads->rows.count)
        return PFW_OK;
    PFW_TRY(ask_spans(reporter, &threads->rows.items[0].track.thread, &spans, error));

    for (size_t row = 0, listed = 0; row < spans->row_count && listed < LISTED_SPANS; row++)
        if (is_own_span(reporter, spans, row)) {
            *names =
                pfw_reporter_format(reporter, "%s%s%s", listed ? *names : "", listed ? ", " : "",
                                    pfw_reporter_shown(reporter, spans, NAME, row));
            listed++;
        }
    return PFW_OK;
}

pfw_status pfw_warn_of_no_role(pfw_reporter *reporter, const char *role, const char *what,
                               pfw_error *error)
{
    const char *names;

    PFW_TRY(pfw_list_own_spans(reporter, &names, error));
    if (pfw_selects_profile(reporter) && !reporter->options->selection)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no span is known to be %s; %sname spans of record_function%s with "
                          "--phase %s=NAMES",
                          what,
                          strcmp(role, "step") == 0
                              ? "give PyTorch's profiler a schedule and call its step(), or "
                              : "",
                          names ? pfw_reporter_format(reporter, " (%s)", names) : "", role);
    else if (names)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no span is known to be %s; if the job's own spans (%s) mark that, name "
                          "them with --phase %s=NAMES",
                          what, names, role);
    else if (reporter->options->selection)
        pfw_reporter_note(reporter, PFW_NOTE_WARNING, "no selected span is known to be %s", what);
    else
        pfw_reporter_note(reporter, PFW_NOTE_WARNING,
                          "no span is known to be %s; record spans of your own and name them with "
                          "--phase %s=NAMES, or use DFTracer's AI logging",
                          what, role);
    return PFW_OK;
}

const char *pfw_computing_note(const pfw_reporter *reporter)
{
    if (pfw_budget_threads(reporter)->gpus.list.count)
        return " A GPU's kernels are compute, and the operators that launch them are not.";
    return reporter->roles & PFW_ROLE(OPERATOR) ? " Without a GPU, operators are compute." : "";
}

void pfw_note_gpu_parts(pfw_reporter *reporter)
{
    if (reporter->roles & PFW_ROLES_OF_GPU)
        pfw_reporter_note(
            reporter, PFW_NOTE_FINDING,
            "Compute and communication %s the GPU's, and in other it %s. The report "
            "gpu has the details.",
            reporter->roles & (PFW_ROLES_OF_COMPUTE | PFW_ROLE(COMMUNICATION)) ? "include" : "are",
            pfw_selects_all_work(reporter) ? "copies or is idle" : "runs no selected kernel");
}

static bool is_recorded(const pfw_reporter *reporter, const char *glob)
{
    for (size_t row = 0; row < reporter->totals->row_count; row++) {
        pfw_cell name = pfw_cell_at(reporter->totals, PFW_TOTALS_NAME, row);

        if (pfw_cell_is(reporter->texts, name, glob) ||
            (pfw_cell_is_text(name) &&
             pfw_glob_matches(glob, pfw_texts_get(reporter->texts, name).data)))
            return true;
    }
    return false;
}

/* The totals tell only of what is selected. */
void pfw_warn_of_unused_names(pfw_reporter *reporter)
{
    pfw_buffer list = {0};

    if (reporter->options->selection)
        return;
    pfw_run_list_own_names(reporter->run, ~0U, &list);
    for (const char *rest = pfw_reporter_keep(reporter, &list); *rest;) {
        size_t length = strcspn(rest, ",");
        const char *name = pfw_reporter_format(reporter, "%.*s", (int)length, rest);

        if (!is_recorded(reporter, name))
            pfw_reporter_note(reporter, PFW_NOTE_WARNING, "--phase: no event has the name '%s'%s",
                              name, pfw_reporter_suggest(reporter, name));
        rest += length + 1;
    }
}
