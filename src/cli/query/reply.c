#include "cli/query/reply.h"

#include "base/clock.h"
#include "cli/empty.h"
#include "cli/query/names.h"
#include "cli/remarks.h"
#include "exec/plan.h"
#include "exec/sensitivity.h"
#include "expr/expression.h"

/* The rows that these stages give. */
static pfw_status count_rows(pfw_run *run, const pfw_selection *selection, const pfw_stage *stages,
                             size_t stage_count, int64_t *count, pfw_error *error)
{
    pfw_stage *counting = calloc(stage_count + 1, sizeof *counting);
    pfw_table *table = NULL;

    if (!counting)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < stage_count; at++)
        counting[at] = stages[at];
    counting[stage_count].aggregates = "count";

    pfw_plan *plan = pfw_plan_open_stages(selection, counting, stage_count + 1);
    pfw_status status = pfw_plan_collect(run, plan, &table, NULL, error);

    *count = table && table->row_count ? table->columns[0].cells[0] : 0;
    pfw_table_close(table);
    pfw_plan_close(plan);
    free(counting);
    return status;
}

static pfw_status print_count(const pfw_question *question, pfw_run *run, pfw_query_stats *stats,
                              bool *is_empty, pfw_error *error)
{
    pfw_table *table;

    PFW_TRY(pfw_plan_collect(run, question->plan, &table, stats, error));
    *is_empty = !table->row_count || table->columns[0].cells[0] == 0;

    pfw_status status = pfw_question_write_count(question, run, table, error);

    pfw_table_close(table);
    return status;
}

/* Whether each selected event, or each of their groups, is a row of the answer. */
static bool is_plain(const pfw_question *question)
{
    return question->stages.count == 1 && !question->stage.having && !question->stage.keys;
}

static pfw_status count_unlimited(const pfw_question *question, pfw_run *run,
                                  const pfw_query_stats *stats, int64_t *total, pfw_error *error)
{
    const pfw_selection *selection = question->tool->selection;
    pfw_stage *last = &question->stages.items[question->stages.count - 1];
    bool has_groups = !pfw_plan_describe(question->plan).is_of_events;

    *total = (int64_t)stats->rows;
    if (is_plain(question) && !has_groups &&
        (stats->rows == last->limit || pfw_run_describe(run)->aggregated_calls))
        return count_rows(run, selection, NULL, 0, total, error);
    if (stats->rows < last->limit)
        return PFW_OK;
    if (is_plain(question)) {
        *total = (int64_t)stats->groups;
        return PFW_OK;
    }

    last->limited = false;
    return count_rows(run, selection, question->stages.items, question->stages.count, total, error);
}

static const char *noun_of(const pfw_question *question)
{
    pfw_plan_outline outline = pfw_plan_describe(question->plan);

    if (outline.is_of_events)
        return pfw_selection_counters(outline.selection) ? "counter sample" : "event";
    return outline.key_count ? "group" : "key";
}

static pfw_status print_total(const pfw_question *question, pfw_run *run,
                              const pfw_query_stats *stats, pfw_error *error)
{
    uint64_t limit = question->stages.items[question->stages.count - 1].limit;
    pfw_buffer line = {0};
    int64_t total;

    PFW_TRY(count_unlimited(question, run, stats, &total, error));
    if ((uint64_t)total > stats->rows) {
        pfw_count_describe(&line, stats->rows, "row");
        pfw_buffer_add_text(&line, " shown, of ");
    }
    pfw_count_describe(&line, (uint64_t)total, noun_of(question));
    if ((uint64_t)total > stats->rows && stats->rows == limit)
        pfw_buffer_add_text(&line, " (--limit N shows more, and a pipe gets all)");
    pfw_buffer_add_byte(&line, '\n');
    return pfw_tool_print(question->tool, &line, error);
}

/* Its last groups have no key. */
static bool is_one_row(const pfw_question *question)
{
    for (size_t at = question->stages.count; at-- > 0;) {
        const pfw_stage *stage = &question->stages.items[at];

        if (stage->group_by || stage->bucket_ns || stage->aggregates)
            return !stage->group_by && !stage->bucket_ns;
    }
    return false;
}

static pfw_status print_rows(const pfw_question *question, pfw_run *run, pfw_query_stats *stats,
                             bool *is_empty, pfw_error *error)
{
    const pfw_stage *stage = &question->stage;

    PFW_TRY(pfw_output_plan(&question->output, run, question->plan, stats, error));
    if (is_one_row(question))
        *is_empty = !stats->decoded_chunks && !stats->chunks.whole;
    else
        *is_empty = !stats->rows && !(stage->limited && !stage->limit);
    if (question->is_preview && stats->rows && !is_one_row(question))
        return print_total(question, run, stats, error);
    return PFW_OK;
}

/* A later test may have dropped every row, and then the selection is not to blame. */
static bool selects_nothing(const pfw_question *question, pfw_run *run)
{
    pfw_error ignored;
    int64_t count = 0;

    return is_plain(question) ||
           (count_rows(run, question->tool->selection, NULL, 0, &count, &ignored) == PFW_OK &&
            !count);
}

static void report_problems(const pfw_question *question, const pfw_run *run)
{
    pfw_format format = question->output.format;
    pfw_plan *shown = pfw_plan_extend(question->plan);

    /* Recorded lines show no field that pfw works out. */
    if (format == PFW_FORMAT_LINES || format == PFW_FORMAT_PFW)
        pfw_plan_keep_lines(shown);
    pfw_tool_report_problems(question->tool, run,
                             pfw_plan_sensitivity(shown ? shown : question->plan));
    pfw_plan_close(shown);
}

pfw_status pfw_question_answer(const pfw_question *question, pfw_run *run, pfw_error *error)
{
    pfw_tool *tool = question->tool;
    const pfw_run_facts opened = *pfw_run_describe(run);
    pfw_query_stats stats = {0};
    bool is_empty = false;

    report_problems(question, run);

    int64_t began_ns = pfw_clock_ns();
    pfw_status status = question->is_count ? print_count(question, run, &stats, &is_empty, error)
                                           : print_rows(question, run, &stats, &is_empty, error);
    if (status != PFW_OK && status != PFW_END)
        return status;

    if (question->explains && status == PFW_OK)
        pfw_question_explain(tool, pfw_run_describe(run), &stats, pfw_clock_ns() - began_ns);
    pfw_tool_report_new_problems(tool, run, &opened);
    pfw_tool_report_stats(tool, &stats);
    PFW_TRY(status);
    pfw_warn_of_missing_names(tool, run, question);
    pfw_warn_of_absent_arguments(tool, run, question->plan);
    if (is_empty && !stats.left_out && !stats.cut && selects_nothing(question, run))
        pfw_tool_explain_empty(tool, run);
    else
        pfw_warn_of_near_names(tool, run);
    return PFW_OK;
}

pfw_status pfw_question_reply(pfw_tool *tool, pfw_question *question, unsigned terminal_width,
                              pfw_error *error)
{
    pfw_run *run;

    PFW_TRY(pfw_question_settle(question, terminal_width, error));
    PFW_TRY(pfw_tool_open_run(tool, tool->words.items, tool->words.count, &run, error));

    pfw_status status = pfw_question_answer(question, run, error);

    pfw_run_close(run);
    return status;
}
