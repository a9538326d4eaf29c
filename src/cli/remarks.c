#include "cli/remarks.h"

#include <inttypes.h>

#include "base/human.h"

/* More failed files than this are counted and not named. */
enum {
    MAX_NAMED_FAILURES = 20
};

void pfw_count_describe(pfw_buffer *out, uint64_t count, const char *noun)
{
    pfw_buffer_format(out, "%s %s%s", pfw_human_count((int64_t)count).text, noun,
                      count == 1 ? "" : "s");
}

void pfw_problem_describe(pfw_buffer *out, const pfw_problem *problem)
{
    pfw_buffer_add_text(out, problem->path);
    if (problem->line)
        pfw_buffer_format(out, ":%" PRIu64, problem->line);
    pfw_buffer_format(out, ": %s", problem->cause);
}

/* The lesser losses, which share one warning line. */
static const struct {
    const char *noun;
    const char *state;
} FLAWS[PFW_PROBLEM_KIND_COUNT] = {
    [PFW_PROBLEM_CUT] = {"file", "cut short"},
    [PFW_PROBLEM_SKIPPED] = {"line", "skipped"},
    [PFW_PROBLEM_EMPTY] = {"file", "empty"},
    [PFW_PROBLEM_MISSING_RANKS] = {"rank", "missing"},
    [PFW_PROBLEM_CUT_INPUT] = {"input", "cut short"},
    [PFW_PROBLEM_SKIPPED_RECORDS] = {"record", "skipped"},
    [PFW_PROBLEM_LOST_EVENTS] = {"event", "or more lost"},
};

typedef struct {
    pfw_tool *tool;
    unsigned wanted_kinds;
    bool omits_inputs;
    uint64_t counts[PFW_PROBLEM_KIND_COUNT];
    uint64_t flaws;
    pfw_buffer first_flaw;
} problem_counts;

static void say_problem(pfw_tool *tool, const pfw_problem *problem)
{
    pfw_buffer line = {0};

    pfw_problem_describe(&line, problem);
    if (problem->kind == PFW_PROBLEM_SEVERAL_JOBS)
        pfw_buffer_add_text(&line, "; choose one with --trace, or --ts and absolute times");
    if (problem->kind == PFW_PROBLEM_CLOCKS && !tool->aligns)
        pfw_buffer_add_text(&line, "; correct that with --align or --shift");
    pfw_tool_say(tool, "%s%s", problem->kind == PFW_PROBLEM_FAILED ? "" : "warning: ",
                 pfw_buffer_string(&line) ? line.data : problem->path);
    pfw_buffer_free(&line);
}

static void count_problem(void *context, const pfw_problem *problem)
{
    problem_counts *found = context;
    uint64_t before = found->counts[problem->kind];

    if (found->omits_inputs && problem->kind >= PFW_PROBLEM_CUT_INPUT)
        return;
    found->counts[problem->kind] += problem->count;
    if (FLAWS[problem->kind].noun) {
        if (!found->flaws++)
            pfw_problem_describe(&found->first_flaw, problem);
    } else if (problem->kind == PFW_PROBLEM_FAILED
                   ? before < MAX_NAMED_FAILURES
                   : !before && found->wanted_kinds >> problem->kind & 1) {
        say_problem(found->tool, problem);
    }
}

static void warn_of_flaws(problem_counts *found)
{
    pfw_buffer line = {0};

    for (size_t kind = 0; kind < PFW_PROBLEM_KIND_COUNT; kind++) {
        if (!FLAWS[kind].noun || !found->counts[kind])
            continue;
        pfw_buffer_add_text(&line, line.length ? " and " : "");
        pfw_count_describe(&line, found->counts[kind], FLAWS[kind].noun);
        pfw_buffer_format(&line, " %s", FLAWS[kind].state);
    }
    pfw_buffer_add_text(&line, " (");
    pfw_buffer_add(&line, pfw_buffer_bytes(&found->first_flaw));
    pfw_buffer_add_text(&line, ")");
    if (found->flaws > 1 || found->counts[PFW_PROBLEM_SKIPPED] > 1)
        pfw_buffer_add_text(&line, "; `pfw-index verify` lists them");

    pfw_tool_warn(found->tool, "%s", pfw_buffer_string(&line) ? line.data : "some data is broken");
    pfw_buffer_free(&line);
}

static void report_problems(const pfw_run *run, problem_counts found)
{
    pfw_tool *tool = found.tool;

    pfw_run_problems(run, count_problem, &found);

    uint64_t failed_files = found.counts[PFW_PROBLEM_FAILED];
    if (failed_files > MAX_NAMED_FAILURES)
        pfw_tool_say(tool, "%s files lack data in all; `pfw-index verify` lists them",
                     pfw_human_count((int64_t)failed_files).text);
    if (found.flaws)
        warn_of_flaws(&found);
    if (failed_files || (found.flaws && tool->is_strict))
        tool->lacks_data = true;
    pfw_buffer_free(&found.first_flaw);
}

void pfw_tool_report_problems(pfw_tool *tool, const pfw_run *run, unsigned run_kinds)
{
    report_problems(run, (problem_counts){.tool = tool, .wanted_kinds = run_kinds});
}

void pfw_tool_report_trace_problems(pfw_tool *tool, const pfw_run *run)
{
    report_problems(run, (problem_counts){.tool = tool, .omits_inputs = true});
}

void pfw_tool_report_new_problems(pfw_tool *tool, const pfw_run *run, const pfw_run_facts *before)
{
    const pfw_run_facts *now = pfw_run_describe(run);

    if (now->failed_files != before->failed_files || now->cut_files != before->cut_files ||
        now->empty_files != before->empty_files || now->skipped_lines != before->skipped_lines)
        pfw_tool_report_problems(tool, run, 0);
}

void pfw_tool_report_stats(pfw_tool *tool, const pfw_query_stats *stats)
{
    pfw_buffer line = {0};

    if (stats->left_out) {
        pfw_count_describe(&line, stats->left_out, "call");
        pfw_buffer_add_text(&line, " in aggregated rows left out, since only single calls can "
                                   "answer this");
    }
    if (stats->estimated) {
        pfw_buffer_add_text(&line, stats->left_out ? "; " : "");
        pfw_count_describe(&line, stats->estimated, "call");
        pfw_buffer_add_text(&line, " in aggregated rows counted at their row's mean");
    }
    if (stats->cut) {
        pfw_buffer_add_text(&line, line.length ? "; " : "");
        pfw_buffer_add_text(&line, "the window cuts aggregated rows of ");
        pfw_count_describe(&line, stats->cut, "call");
        pfw_buffer_add_text(&line, ", and each row counts only if its interval starts inside");
    }
    if (line.length && pfw_buffer_string(&line))
        pfw_tool_warn(tool, "%s", line.data);
    pfw_buffer_free(&line);
}

void pfw_build_describe(pfw_buffer *out, const pfw_run_facts *facts, int64_t elapsed_ns)
{
    if (!facts->indexed_files) {
        pfw_buffer_add_text(out, "up to date: ");
    } else {
        pfw_buffer_add_text(out, "indexed ");
        if (facts->indexed_files < facts->files)
            pfw_buffer_format(out, "%s of ", pfw_human_count((int64_t)facts->indexed_files).text);
    }
    pfw_count_describe(out, facts->files, "file");
    if (facts->indexed_files)
        pfw_buffer_format(out, " in %s: ", pfw_human_time((double)elapsed_ns).text);
    else
        pfw_buffer_add_text(out, ", ");

    pfw_count_describe(out, facts->events, "event");
    if (facts->counters) {
        pfw_buffer_add_text(out, ", ");
        pfw_count_describe(out, facts->counters, "counter sample");
    }
    pfw_buffer_format(out, ", %s of text, index %s\n",
                      pfw_human_bytes((double)facts->text_bytes).text,
                      pfw_human_bytes((double)facts->index_bytes).text);
}
