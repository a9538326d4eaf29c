#include "cli/query/reply.h"

#include "base/clock.h"
#include "cli/query/names.h"
#include "exec/sensitivity.h"
#include "expr/expression.h"

static pfw_status count_selected(pfw_run *run, const pfw_selection *selection, int64_t *count,
                                 pfw_error *error)
{
    pfw_query query = {.selection = selection, .aggregates = "count"};
    pfw_table *table;

    PFW_TRY(pfw_query_collect(run, &query, &table, NULL, error));
    *count = table->row_count ? table->columns[0].cells[0] : 0;
    pfw_table_close(table);
    return PFW_OK;
}

static pfw_status print_count(const pfw_question *question, pfw_run *run, pfw_query_stats *stats,
                              bool *is_empty, pfw_error *error)
{
    pfw_table *table;

    PFW_TRY(pfw_query_collect(run, &question->query, &table, stats, error));
    *is_empty = !table->row_count || table->columns[0].cells[0] == 0;

    pfw_status status = pfw_question_write_count(question, run, table, error);

    pfw_table_close(table);
    return status;
}

static pfw_status print_total(pfw_tool *tool, const pfw_query *query, pfw_run *run,
                              const pfw_query_stats *stats, pfw_error *error)
{
    bool has_groups = query->group_by || query->bucket_ns;
    const char *noun = pfw_selection_counters(query->selection) ? "counter sample" : "event";
    bool has_aggregated_rows = !has_groups && pfw_run_describe(run)->aggregated_calls;
    int64_t total = (int64_t)(has_groups ? stats->groups : stats->rows);
    pfw_buffer line = {0};

    if (!has_groups && (stats->rows == query->limit || has_aggregated_rows))
        PFW_TRY(count_selected(run, query->selection, &total, error));

    if ((uint64_t)total > stats->rows) {
        pfw_count_describe(&line, stats->rows, "row");
        pfw_buffer_add_text(&line, " shown, of ");
    }
    pfw_count_describe(&line, (uint64_t)total, has_groups ? "group" : noun);
    if ((uint64_t)total > stats->rows && stats->rows == query->limit)
        pfw_buffer_add_text(&line, " (--limit N shows more, and a pipe gets all)");
    pfw_buffer_add_byte(&line, '\n');
    return pfw_tool_print(tool, &line, error);
}

static pfw_status print_rows(pfw_tool *tool, const pfw_question *question, pfw_run *run,
                             pfw_query_stats *stats, bool *is_empty, pfw_error *error)
{
    const pfw_query *query = &question->query;
    bool is_one_row = query->aggregates && !query->group_by && !query->bucket_ns;

    PFW_TRY(pfw_output_query(&question->output, run, query, stats, error));
    if (is_one_row)
        *is_empty = !stats->decoded_chunks && !stats->chunks.whole;
    else
        *is_empty = !stats->rows && !(query->limited && !query->limit);
    if (question->is_preview && stats->rows && !is_one_row)
        return print_total(tool, query, run, stats, error);
    return PFW_OK;
}

static pfw_status answer(pfw_tool *tool, const pfw_question *question, pfw_run *run,
                         pfw_error *error)
{
    const pfw_run_facts opened = *pfw_run_describe(run);
    pfw_query shown = question->query;
    pfw_query_stats stats = {0};
    bool is_empty = false;

    /* Recorded lines show no field that pfw works out. */
    shown.lines =
        question->output.format == PFW_FORMAT_LINES || question->output.format == PFW_FORMAT_PFW;
    pfw_tool_report_problems(tool, run, pfw_query_sensitivity(&shown));

    int64_t began_ns = pfw_clock_ns();
    pfw_status status = question->is_count
                            ? print_count(question, run, &stats, &is_empty, error)
                            : print_rows(tool, question, run, &stats, &is_empty, error);
    if (status != PFW_OK && status != PFW_END)
        return status;

    if (question->explains && status == PFW_OK)
        pfw_question_explain(tool, pfw_run_describe(run), &stats, pfw_clock_ns() - began_ns);
    pfw_tool_report_new_problems(tool, run, &opened);
    pfw_tool_report_stats(tool, &stats);
    PFW_TRY(status);
    pfw_warn_of_missing_names(tool, run, question);
    pfw_warn_of_absent_arguments(tool, run, &question->query);
    if (is_empty && !stats.left_out && !stats.cut)
        pfw_tool_explain_empty(tool, run);
    else
        pfw_warn_of_near_names(tool, run);
    return PFW_OK;
}

pfw_status pfw_question_reply(pfw_tool *tool, pfw_question *question, unsigned terminal_width,
                              pfw_error *error)
{
    pfw_run *run;

    PFW_TRY(pfw_question_settle(question, tool, terminal_width, error));
    PFW_TRY(pfw_tool_open_run(tool, tool->words.items, tool->words.count, &run, error));

    pfw_status status = answer(tool, question, run, error);

    pfw_run_close(run);
    return status;
}
