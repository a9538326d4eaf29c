#include "cli/question.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

#include "base/human.h"
#include "base/interrupt.h"
#include "base/output_file.h"
#include "cli/remarks.h"
#include "model/claims.h"
#include "write/render.h"

#define AT(member) offsetof(pfw_question, member)

enum {
    PREVIEW_ROWS = 50
};

/* Of groups, --count is the aggregate of that name. */
static pfw_status settle_count(pfw_question *question, pfw_error *error)
{
    pfw_stage *stage = &question->stage;
    const char *rival = stage->fields    ? "--fields"
                        : stage->sort    ? "--sort"
                        : stage->having  ? "--having"
                        : stage->limited ? "--limit"
                                         : NULL;

    if (stage->aggregates)
        return pfw_fail(error, PFW_USAGE, "--count and --agg do not mix; write --agg count,%s",
                        stage->aggregates);

    stage->aggregates = "count";
    question->is_count = !stage->group_by && !stage->bucket_ns;
    if (question->is_count && rival)
        return pfw_fail(error, PFW_USAGE, "--count prints one number, so %s has nothing to act on",
                        rival);
    return PFW_OK;
}

static pfw_status end_stage(pfw_question *question, pfw_error *error)
{
    pfw_stage *stage = &question->stage;

    stage->limited = question->limit.is_set;
    stage->limit = question->limit.count;
    if (question->is_count)
        PFW_TRY(settle_count(question, error));
    if (question->where.length &&
        !(stage->where = pfw_arena_copy(&question->storage, pfw_buffer_bytes(&question->where))))
        return pfw_fail_memory(error);
    return PFW_PUSH(question->stages, *stage) ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status start_stage(void *target, const pfw_option *option, const char *value,
                              pfw_error *error)
{
    pfw_question *question = target;

    (void)option, (void)value;
    PFW_TRY(end_stage(question, error));
    question->stage = (pfw_stage){0};
    question->is_count = false;
    question->limit = (pfw_limit){0};
    question->where.length = 0;
    question->tool->later_where = &question->where;
    return PFW_OK;
}

const pfw_option PFW_QUESTION_OPTIONS[] = {
    {"count", 0, NULL, pfw_option_flag, AT(is_count), "print one number"},
    {"keys", 0, NULL, pfw_option_flag, AT(stage.keys),
     "list the keys of the arguments, with types and counts"},
    {"fields", 0, "LIST", pfw_option_text, AT(stage.fields),
     "columns to show: name,args.*,bw=size/dur"},
    {"group-by", 0, "LIST", pfw_option_text, AT(stage.group_by),
     "one row for each value: rank,'dir(file, 2)'"},
    {"bucket", 0, "TIME", pfw_option_duration, AT(stage.bucket_ns), "also group by start time: 1s"},
    {"agg", 0, "LIST", pfw_option_text, AT(stage.aggregates),
     "aggregates: count,p99:dur,'bw=sum(size)/sum(dur)'"},
    {"approx", 0, NULL, pfw_option_flag, AT(stage.approximate),
     "percentiles from the stored sketches, within 1%"},
    {"having", 0, "EXPR", pfw_option_text, AT(stage.having),
     "keep the groups that pass: 'count > 1000'"},
    {"sort", 0, "LIST", pfw_option_text, AT(stage.sort), "columns; -dur puts the largest first"},
    {"limit", 0, "N", pfw_option_limit, AT(limit), "at most N rows"},
    {"per", 0, "LIST", pfw_option_text, AT(stage.per),
     "with --limit: that many rows for each value"},
    {"then", 0, NULL, start_stage, 0, "the flags above, and --where, now work on the result"},
    {"format", 0, "table|lines|json|csv|tsv|chart|svg|chrome|pfw", pfw_option_text, AT(format_name),
     "the default is a table on a terminal; piped, lines or tsv"},
    {"output", 'o', "FILE", pfw_option_text, AT(output.path),
     "the format follows its ending; .gz compresses"},
    {"split-size", 0, "SIZE", pfw_option_size, AT(output.split_bytes),
     "with pfw or chrome: several self-contained files"},
    {"force", 0, NULL, pfw_option_flag, AT(output.force), "replace a trace that pfw did not write"},
    {"explain", 0, NULL, pfw_option_flag, AT(explains), "also print the plan, on stderr"},
    {0},
};

static bool shows_columns(const pfw_question *question)
{
    for (size_t at = 0; at < question->stages.count; at++) {
        const pfw_stage *stage = &question->stages.items[at];

        if (stage->keys || stage->fields || stage->group_by || stage->aggregates ||
            stage->bucket_ns)
            return true;
    }
    return false;
}

static pfw_status settle_format(pfw_question *question, pfw_error *error)
{
    pfw_output *output = &question->output;

    if (question->format_name)
        return pfw_format_named(question->format_name, &output->format, error);
    if (output->path && !question->is_count)
        return pfw_format_of_path(output->path, &output->format, error);

    output->format = shows_columns(question) ? PFW_FORMAT_TSV : PFW_FORMAT_LINES;
    if (output->terminal_width && !question->is_count) {
        const pfw_stage *last = &question->stage;
        bool is_whole = !last->limited && !last->per;
        /* A sort or a limit asks for particular rows. */
        bool is_drawn = last->bucket_ns && last->group_by && !last->sort && is_whole;

        output->format = is_drawn ? PFW_FORMAT_CHART : PFW_FORMAT_TABLE;
        question->is_preview = is_whole && !is_drawn;
    }
    return PFW_OK;
}

static void make_plan(pfw_question *question)
{
    pfw_plan_close(question->plan);
    question->plan = pfw_plan_open_stages(question->tool->selection, question->stages.items,
                                          question->stages.count);
}

pfw_status pfw_question_settle(pfw_question *question, unsigned terminal_width, pfw_error *error)
{
    pfw_tool *tool = question->tool;
    pfw_output *output = &question->output;

    if (output->path && strcmp(output->path, "-") == 0)
        output->path = NULL;
    output->descriptor = STDOUT_FILENO;
    output->terminal_width = output->path ? 0 : terminal_width;
    output->colour = output->terminal_width && pfw_terminal_wants_colour(STDOUT_FILENO);
    output->is_ascii = !pfw_locale_is_utf8();

    tool->force = output->force;
    /* A split delays Ctrl-C until it has removed its parts, so the scan must look out for one. */
    if (output->split_bytes)
        tool->run_options.cancelled = pfw_interrupt_is_pending;

    PFW_TRY(end_stage(question, error));
    PFW_TRY(settle_format(question, error));
    make_plan(question);

    /* Of events and buckets that are followed, the newest matter most. */
    if (question->follows && pfw_plan_check(question->plan, error) == PFW_OK)
        question->is_preview &= pfw_follow_mode_of(question->plan) == PFW_FOLLOW_WHOLE;
    if (question->is_preview) {
        question->stages.items[question->stages.count - 1].limited = true;
        question->stages.items[question->stages.count - 1].limit = PREVIEW_ROWS;
        make_plan(question);
    }
    return pfw_output_check(output, question->plan, error);
}

void pfw_question_free(pfw_question *question)
{
    pfw_plan_close(question->plan);
    pfw_buffer_free(&question->where);
    free(question->stages.items);
    pfw_arena_free(&question->storage);
}

bool pfw_question_is_asked(const pfw_question *question)
{
    const pfw_stage *stage = &question->stage;

    return stage->keys || stage->fields || stage->group_by || stage->bucket_ns ||
           stage->aggregates || stage->approximate || stage->having || stage->sort || stage->per ||
           question->limit.is_set || question->is_count || question->stages.count ||
           question->explains || question->format_name || question->output.path ||
           question->output.split_bytes;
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
