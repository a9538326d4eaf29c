/* pfw-import: turns Chrome JSON, CTF, trace.dat and Paraver traces into an indexed run. */
#include <unistd.h>

#include "base/clock.h"
#include "base/human.h"
#include "base/interrupt.h"
#include "base/terminal.h"
#include "cli/import/commands.h"
#include "cli/remarks.h"
#include "cli/run.h"
#include "import/import.h"
#include "import/problems.h"
#include "store/conversions.h"

static const pfw_manual MANUAL = {
    .name = "pfw-import",
    .usage = "pfw-import INPUT... -o DIR\n",
    .about = "Turns other traces into DFTracer files. To query one, no import is needed: every\n"
             "tool opens these formats. Each is known by content, and folders are searched:\n"
             "\n"
             "  Chrome JSON   from the PyTorch profiler, clang, Bazel, TensorFlow, viztracer\n"
             "  CTF           an LTTng trace or session folder\n"
             "  trace.dat     from trace-cmd record\n"
             "  Paraver       NAME.prv, with NAME.pcf and NAME.row beside it\n"
             "\n"
             "Inputs are only read. Importing one again replaces its trace.\n",
    .examples = "pfw-import profile/rank*.pt.trace.json.gz -o run\n"
                "pfw-query run --cat kernel --group-by name\n"
                "pfw-import ~/lttng-traces/session -o run && pfw-report idle run\n",
};

static const pfw_option OPTIONS[] = {
    {"output", 'o', "DIR", pfw_option_text, offsetof(pfw_import_options, folder),
     "the folder of the run; made if need be"},
    {"force", 0, NULL, pfw_option_flag, offsetof(pfw_import_options, force),
     "replace an input's earlier trace even if that file has changed since"},
    {"strict", 0, NULL, pfw_option_flag, offsetof(pfw_import_options, is_strict),
     "fail, and write nothing, if an input is cut or has a record that must be skipped; "
     "exit with 1 if its tracer lost events"},
    {0},
};

static const pfw_option PLACE_OPTIONS[] = {
    {"index-dir", 0, "DIR", pfw_option_text, offsetof(pfw_run_options, index_dir),
     "keep the index here, not beside the traces"},
    {0},
};

/* A child process may have drawn the bar, so this one cannot know whether it is there. */
static void erase_progress(pfw_tool *tool)
{
    tool->progress.is_shown = pfw_terminal_width(STDERR_FILENO) && !pfw_terminal_is_dumb();
    pfw_progress_erase(&tool->progress);
}

static void warn(void *tool, const char *path, const char *text)
{
    pfw_tool_warn(tool, "%s: %s", path, text);
}

typedef struct {
    pfw_tool *tool;
    const char *path;
} input_of_tool;

static void warn_of_problem(void *context, const pfw_problem *problem)
{
    const input_of_tool *input = context;

    warn(input->tool, input->path, problem->cause);
    input->tool->lacks_data |= input->tool->is_strict && pfw_problem_is_loss(problem->kind);
}

static void report(void *context, const pfw_import_result *result)
{
    pfw_tool *tool = context;
    pfw_buffer *out = tool->context;
    const pfw_import_stats *stats = result->stats;

    erase_progress(tool);
    if (!result->trace) {
        pfw_tool_say(tool, "%s is left out: it holds the same events as %s", result->path,
                     result->same_as);
        return;
    }
    pfw_import_problems(stats, warn_of_problem, &(input_of_tool){tool, result->path});
    pfw_import_warnings(result, warn, tool);

    pfw_terminal_text(out, pfw_bytes_of(result->path));
    pfw_buffer_add_text(out, ": ");
    pfw_count_describe(out, stats->records, "record");
    pfw_buffer_format(out, " read, %s paired, %s repaired, %s skipped; ",
                      pfw_human_count((int64_t)stats->paired).text,
                      pfw_human_count((int64_t)stats->repaired).text,
                      pfw_human_count((int64_t)stats->skipped).text);
    pfw_count_describe(out, stats->events, "event");
    if (stats->counters) {
        pfw_buffer_add_text(out, " and ");
        pfw_count_describe(out, stats->counters, "counter sample");
    }
    pfw_buffer_add_text(out, " in ");
    pfw_terminal_text(out, pfw_bytes_of(result->trace));
    pfw_buffer_add_text(out, result->replaces ? " (replaced)\n" : "\n");
}

static pfw_status index_run(pfw_tool *tool, const char *folder, pfw_buffer *summary,
                            pfw_error *error)
{
    int64_t began_ns = pfw_clock_ns();
    pfw_run *run;

    tool->progress = (pfw_progress){0};
    tool->run_options.must_store = true;
    PFW_TRY(pfw_tool_open_run(tool, &folder, 1, &run, error));
    pfw_build_describe(summary, pfw_run_describe(run), pfw_clock_ns() - began_ns);
    pfw_tool_report_trace_problems(tool, run);
    pfw_run_close(run);
    return PFW_OK;
}

static pfw_status work(pfw_tool *tool, pfw_import_options *options, pfw_error *error)
{
    pfw_buffer summary = {0};

    if (tool->words.count == 0)
        return pfw_fail(error, PFW_USAGE,
                        "name what to import, as in: pfw-import trace.json -o run");
    if (!options->folder || !options->folder[0])
        return pfw_fail(error, PFW_USAGE,
                        "name the folder of the run with -o, as in: pfw-import trace.json -o run");

    tool->context = &summary;
    tool->progress.label = "importing";
    tool->is_strict = options->is_strict;
    tool->run_options.cancelled = pfw_interrupt_is_pending;

    pfw_status status = pfw_import(tool->words.items, tool->words.count, options, error);
    erase_progress(tool);
    tool->is_strict = false; /* it speaks of the inputs, not of what else the folder holds */

    if (status == PFW_OK)
        status = index_run(tool, options->folder, &summary, error);
    if (status == PFW_OK)
        return pfw_tool_print(tool, &summary, error);
    pfw_buffer_free(&summary);
    return status;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], PFW_CONVERTER_ARGUMENT) == 0)
        return pfw_convert_for_run();

    pfw_tool tool = {.manual = &MANUAL};
    pfw_import_options options = {.run = &tool.run_options, .report = report};
    const pfw_option_group groups[] = {
        {"Options", OPTIONS, &options},
        {NULL, PFW_THREAD_OPTIONS, &tool},
        {NULL, PLACE_OPTIONS, &tool.run_options},
        {0},
    };
    pfw_error error;
    pfw_status status = pfw_tool_start(&tool, groups, argc, argv, &error);

    if (status == PFW_OK)
        status = work(&tool, &options, &error);
    return pfw_tool_finish(&tool, status, &error);
}
