#include "cli/run.h"

#include <inttypes.h>

#include "base/human.h"
#include "base/parallel.h"
#include "base/units.h"
#include "model/claims.h"
#include "trace/own_names.h"

/* More failed files than this are counted and not named. */
enum {
    MAX_NAMED_FAILURES = 20
};

/* Repeats are ORed, and or binds loosest. */
static pfw_status add_later_test(pfw_buffer *where, const pfw_option *option, const char *value,
                                 pfw_error *error)
{
    if (strcmp(option->name, "where") != 0)
        return pfw_fail(error, PFW_USAGE,
                        "it selects events, so put it before --then; after that, test the result's "
                        "columns with --where");
    pfw_buffer_format(where, "%s%s", where->length ? " or " : "", *value ? value : " ");
    return pfw_buffer_status(where, error);
}

static pfw_status select_by(void *target, const pfw_option *option, const char *value,
                            pfw_error *error)
{
    pfw_tool *tool = target;

    if (tool->later_where)
        return add_later_test(tool->later_where, option, value, error);
    if (!tool->selection)
        PFW_TRY(pfw_selection_open(&tool->selection, error));
    return pfw_selection_add(tool->selection, option->name, value, error);
}

static pfw_status add_phases(void *target, const pfw_option *option, const char *value,
                             pfw_error *error)
{
    pfw_tool *tool = target;

    (void)option;
    PFW_TRY(pfw_own_names_check(value, error));
    pfw_buffer_format(&tool->phases, "%s%s", tool->phases.length ? "," : "", value);
    tool->run_options.phases = pfw_buffer_string(&tool->phases);
    return pfw_buffer_status(&tool->phases, error);
}

static pfw_status add_shifts(void *target, const pfw_option *option, const char *value,
                             pfw_error *error)
{
    pfw_tool *tool = target;

    (void)option;
    if (!strchr(value, '='))
        return pfw_fail(error, PFW_USAGE, "give a host and a time, as in node02=-0.8s");
    pfw_buffer_format(&tool->shifts, "%s%s", tool->shifts.length ? "," : "", value);
    tool->run_options.shifts = pfw_buffer_string(&tool->shifts);
    return pfw_buffer_status(&tool->shifts, error);
}

static pfw_status set_threads(void *target, const pfw_option *option, const char *value,
                              pfw_error *error)
{
    int64_t threads;

    (void)option;
    PFW_TRY(pfw_whole_parse(pfw_bytes_of(value), PFW_QUANTITY_COUNT, 1, &threads, error));
    if (threads > PFW_MAX_THREADS)
        return pfw_fail(error, PFW_USAGE, "'%s' is too many: give 1 to %d", value, PFW_MAX_THREADS);
    *(unsigned *)target = (unsigned)threads;
    return PFW_OK;
}

const pfw_option PFW_SELECTION_OPTIONS[] = {
    {"name", 0, "LIST", select_by, 0, "event names or globs: read,write or 'fetch.*'"},
    {"cat", 0, "LIST", select_by, 0, "categories"},
    {"op", 0, "LIST", select_by, 0, "read, write, copy, sync or metadata"},
    {"host", 0, "LIST", select_by, 0, "host names"},
    {"file", 0, "LIST", select_by, 0, "the paths that calls used, or globs: '/data/*'"},
    {"exclude-file", 0, "LIST", select_by, 0, "leave out the calls on these paths"},
    {"trace", 0, "LIST", select_by, 0, "trace files of the run"},
    {"pid", 0, "LIST", select_by, 0, "process ids: 3,7 or 0-15"},
    {"tid", 0, "LIST", select_by, 0, "thread ids"},
    {"rank", 0, "LIST", select_by, 0, "ranks: 3,7 or 0-15"},
    {"epoch", 0, "LIST", select_by, 0, "epochs of training"},
    {"step", 0, "LIST", select_by, 0, "steps of training"},
    {"inside", 0, "LIST", select_by, 0, "events that have an ancestor of one of these names"},
    {"ts", 0, "A..B", select_by, 0, "events that start then: 10s..20s from the run's origin"},
    {"during", 0, "A..B", select_by, 0, "events that start then, or are still running at A"},
    {"at", 0, "TIME", select_by, 0, "the innermost event of each thread at that moment"},
    {"dur", 0, "A..B", select_by, 0, "durations: 5ms.. (ns us ms s m h)"},
    {"size", 0, "A..B", select_by, 0, "bytes moved: 4KiB..1MiB"},
    {"where", 0, "EXPR", select_by, 0, "'cat == POSIX and (dur > 5ms or args.ret < 0)'"},
    {"view", 0, "VIEW", select_by, 0, "io, compute, dlio or a view file"},
    {"save-view", 0, "FILE", pfw_option_text, offsetof(pfw_tool, save_view),
     "save this selection as a view file"},
    {"phase", 0, "ROLE=NAMES", add_phases, 0,
     "the job's own span names for compute, communication, "
     "waiting, checkpoint, loading, epoch or step"},
    {"counters", 0, NULL, select_by, 0, "counter samples instead of events"},
    {0},
};

const pfw_option PFW_THREAD_OPTIONS[] = {
    {"threads", 'j', "N", set_threads, offsetof(pfw_tool, run_options.threads),
     "the default is the usable CPUs, at most 32"},
    {0},
};

const pfw_option PFW_INDEX_OPTIONS[] = {
    {"index-dir", 0, "DIR", pfw_option_text, offsetof(pfw_tool, run_options.index_dir),
     "keep the index here, not beside the traces"},
    {"strict", 0, NULL, pfw_option_flag, offsetof(pfw_tool, is_strict),
     "exit with 1 if a file is cut or empty, a line is skipped, events were lost or a rank is "
     "missing"},
    {0},
};

const pfw_option PFW_READER_OPTIONS[] = {
    {"shift", 0, "HOST=TIME", add_shifts, 0, "add this to a host's times: node02=-0.8s"},
    {"align", 0, NULL, pfw_option_flag, offsetof(pfw_tool, aligns),
     "find the shifts from the ends of collectives"},
    {"no-index", 0, NULL, pfw_option_flag, offsetof(pfw_tool, run_options.no_index),
     "read every line, and write no index"},
    {"no-refresh", 0, NULL, pfw_option_flag, offsetof(pfw_tool, run_options.no_refresh),
     "trust the index without looking at the traces"},
    {"memory", 0, "SIZE", pfw_option_size, offsetof(pfw_tool, run_options.memory_bytes),
     "spill sorts, groups and percentiles past this; the default is half of what the process may "
     "use"},
    {0},
};

static pfw_status save_view(pfw_tool *tool, const pfw_run *run, pfw_error *error)
{
    if (!tool->save_view || tool->is_silent)
        return PFW_OK;
    PFW_TRY(pfw_run_check_output(run, tool->save_view, tool->force, error));
    return pfw_selection_write(tool->selection, tool->save_view, error);
}

static pfw_status align(pfw_tool *tool, pfw_run *run, pfw_error *error)
{
    pfw_alignment found;

    PFW_TRY(pfw_run_align(run, &found, error));

    pfw_human closeness = pfw_human_time((double)found.uncertainty_ns);
    if (found.reference && *pfw_run_shifts(run))
        pfw_tool_say(tool, "aligned with %s to about %s: --shift %s", found.reference,
                     closeness.text, pfw_run_shifts(run));
    else if (found.reference)
        pfw_tool_say(tool, "no shift: the recorded clocks agree with %s's to about %s",
                     found.reference, closeness.text);
    if (found.doubt)
        pfw_tool_warn(tool, "%s", found.doubt);
    return PFW_OK;
}

pfw_status pfw_tool_open_run(pfw_tool *tool, const char *const *paths, size_t path_count,
                             pfw_run **run, pfw_error *error)
{
    *run = NULL;

    pfw_status status = pfw_run_open(paths, path_count, &tool->run_options, run, error);

    pfw_progress_erase(&tool->progress);
    if (status == PFW_USAGE && !path_count && tool->save_view && !tool->run_options.shifts) {
        /* A view belongs to no run, so it can be saved where there is none. */
        PFW_TRY(save_view(tool, NULL, error));
        pfw_tool_say(tool, "saved %s; name a run to query it too", tool->save_view);
        return PFW_END;
    }
    if (status == PFW_OK && tool->aligns)
        status = align(tool, *run, error);
    if (status == PFW_OK)
        status = save_view(tool, *run, error);
    if (status != PFW_OK) {
        pfw_run_close(*run);
        *run = NULL;
    }
    return status;
}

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
