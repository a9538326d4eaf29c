#include "cli/question.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "base/human.h"
#include "base/interrupt.h"
#include "base/output_file.h"
#include "model/claims.h"
#include "write/render.h"

#define AT(member) offsetof(pfw_question, member)

enum {
    PREVIEW_ROWS = 50
};

const pfw_option PFW_QUESTION_OPTIONS[] = {
    {"count", 0, NULL, pfw_option_flag, AT(is_count), "print one number"},
    {"fields", 0, "LIST", pfw_option_text, AT(query.fields),
     "columns to show; the default is\nstart,dur,name,cat,rank,pid,tid,size,file"},
    {"group-by", 0, "LIST", pfw_option_text, AT(query.group_by),
     "one row for each value of these fields"},
    {"bucket", 0, "TIME", pfw_option_duration, AT(query.bucket_ns), "also group by start time: 1s"},
    {"agg", 0, "LIST", pfw_option_text, AT(query.aggregates),
     "count sum:F min:F max:F mean:F stddev:F p50:F p99.9:F\n"
     "distinct:F busy; the default is count,sum:dur"},
    {"approx", 0, NULL, pfw_option_flag, AT(query.approximate),
     "percentiles from the stored sketches, within 1%"},
    {"sort", 0, "LIST", pfw_option_text, AT(query.sort), "columns; -dur puts the largest first"},
    {"limit", 0, "N", pfw_option_limit, AT(limit), "at most N rows"},
    {"format", 0, "table|lines|json|csv|tsv|chrome|pfw", pfw_option_text, AT(format_name),
     "the default is a table on a terminal; piped, it is\nlines for events and tsv for columns"},
    {"output", 'o', "FILE", pfw_option_text, AT(output.path),
     "the format follows its ending; .gz compresses"},
    {"split-size", 0, "SIZE", pfw_option_size, AT(output.split_bytes),
     "with pfw or chrome: several self-contained files"},
    {"force", 0, NULL, pfw_option_flag, AT(output.force), "replace a trace that pfw did not write"},
    {"explain", 0, NULL, pfw_option_flag, AT(explains), "also print the plan, on stderr"},
    {0},
};

/* Of groups, --count is the aggregate of that name. */
static pfw_status settle_count(pfw_question *question, pfw_error *error)
{
    pfw_query *query = &question->query;
    const char *rival = query->fields ? "--fields" : query->sort ? "--sort" : "--limit";

    if (query->aggregates)
        return pfw_fail(error, PFW_USAGE, "--count and --agg do not mix; write --agg count,%s",
                        query->aggregates);

    query->aggregates = "count";
    question->is_count = !query->group_by && !query->bucket_ns;
    if (question->is_count && (query->fields || query->sort || query->limited))
        return pfw_fail(error, PFW_USAGE, "--count prints one number, so %s has nothing to act on",
                        rival);
    return PFW_OK;
}

static pfw_status settle_format(pfw_question *question, pfw_error *error)
{
    pfw_query *query = &question->query;
    pfw_output *output = &question->output;
    bool has_columns = query->fields || query->group_by || query->aggregates || query->bucket_ns;

    if (question->format_name)
        return pfw_format_named(question->format_name, &output->format, error);
    if (output->path && !question->is_count)
        return pfw_format_of_path(output->path, &output->format, error);

    output->format = has_columns ? PFW_FORMAT_TSV : PFW_FORMAT_LINES;
    if (output->terminal_width && !question->is_count) {
        output->format = PFW_FORMAT_TABLE;
        question->is_preview = !query->limited;
    }
    return PFW_OK;
}

pfw_status pfw_question_settle(pfw_question *question, pfw_tool *tool, unsigned terminal_width,
                               pfw_error *error)
{
    pfw_query *query = &question->query;
    pfw_output *output = &question->output;

    query->selection = tool->selection;
    query->limited = question->limit.is_set;
    query->limit = question->limit.count;
    if (output->path && strcmp(output->path, "-") == 0)
        output->path = NULL;
    output->descriptor = STDOUT_FILENO;
    output->terminal_width = output->path ? 0 : terminal_width;
    output->colour = output->terminal_width && pfw_terminal_wants_colour(STDOUT_FILENO);

    tool->force = output->force;
    /* A split delays Ctrl-C until it has removed its parts, so the scan must look out for one. */
    if (output->split_bytes)
        tool->run_options.cancelled = pfw_interrupt_is_pending;

    if (question->is_count)
        PFW_TRY(settle_count(question, error));
    PFW_TRY(settle_format(question, error));
    if (question->is_preview) {
        query->limited = true;
        query->limit = PREVIEW_ROWS;
    }

    pfw_plan *plan = pfw_plan_open_query(query);
    pfw_status status = pfw_output_check(output, plan, error);

    pfw_plan_close(plan);
    return status;
}

pfw_status pfw_question_write_count(const pfw_question *question, const pfw_run *run,
                                    const pfw_table *table, pfw_error *error)
{
    const char *path = question->output.path;
    pfw_buffer text = {0};

    if (path && (!fnmatch("*.gz", path, FNM_CASEFOLD) || !fnmatch("*.pfw", path, FNM_CASEFOLD)))
        return pfw_fail(error, PFW_USAGE, "-o: %s is no place for a count; name a text file", path);
    if (path)
        PFW_TRY(pfw_run_check_output(run, path, question->output.force, error));

    pfw_render_json_value(&text, table->texts, PFW_TYPE_COUNT,
                          table->row_count ? table->columns[0].cells[0] : 0);
    pfw_buffer_add_byte(&text, '\n');

    pfw_status status = pfw_buffer_status(&text, error);

    if (status == PFW_OK)
        status = pfw_output_file_save(path, pfw_buffer_bytes(&text), error);
    pfw_buffer_free(&text);
    return status;
}

static void add_figure(pfw_buffer *out, uint64_t count, const char *what)
{
    pfw_buffer_format(out, "%s %s", pfw_human_count((int64_t)count).text, what);
}

static void describe_level(pfw_buffer *out, const char *label, const pfw_plan_level *level)
{
    pfw_buffer_format(out, "  %-10s", label);
    add_figure(out, level->total, "in all: ");
    add_figure(out, level->skipped_by_summary, "skipped by summaries, ");
    add_figure(out, level->skipped_by_bloom, "skipped by bloom filters, ");
    add_figure(out, level->whole, "taken whole\n");
}

void pfw_question_explain(pfw_tool *tool, const pfw_run_facts *facts, const pfw_query_stats *stats,
                          int64_t elapsed_ns)
{
    pfw_buffer text = {0};

    pfw_buffer_add_text(
        &text, tool->run_options.no_index ? "plan (no index: every line was read):\n" : "plan:\n");
    describe_level(&text, "files", &stats->files);
    describe_level(&text, "chunks", &stats->chunks);

    pfw_buffer_add_text(&text, "  decoded   ");
    pfw_count_describe(&text, stats->decoded_chunks, "chunk");
    pfw_buffer_format(&text, "; %s of the index read\n  inflated  ",
                      pfw_human_bytes((double)stats->index_bytes_read).text);
    pfw_count_describe(&text, stats->inflated_chunks, "chunk");
    pfw_buffer_format(&text, ": %s of %s\n  answer    ",
                      pfw_human_bytes((double)stats->inflated_bytes).text,
                      pfw_human_bytes((double)facts->text_bytes).text);
    pfw_count_describe(&text, stats->rows, "row");
    pfw_buffer_format(&text, " in %s, on ", pfw_human_time((double)elapsed_ns).text);
    pfw_count_describe(&text, facts->threads, "thread");

    if (!tool->is_silent && pfw_buffer_string(&text))
        fprintf(stderr, "%s\n", text.data);
    pfw_buffer_free(&text);
}
