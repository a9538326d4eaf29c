#include "cli/report/command.h"

#include <unistd.h>

#include "model/claims.h"
#include "write/output_stream.h"

static const pfw_manual MANUAL = {
    .about = "Answers the standard questions about a DFTracer run.\n"
             "\n"
             "  summary    what the run is, where its time went, whether it is whole (default)\n"
             "  phases     the time in each phase of training\n"
             "  ranks      which rank is slow, and from what\n"
             "  overlap    how much loading and I/O compute did not hide\n"
             "  io         calls, bytes and bandwidth by operation, rank, file, size and time\n"
             "  tree       time by call path, and flame graphs\n"
             "  histogram  a field in powers of two\n"
             "  fit        the distribution that describes a field best\n"
             "  compare    what got slower from run A to run B\n"
             "  dlio       a DLIO workload that behaves like the run\n"
             "  latency    the time from sends to their receives\n"
             "  idle       idle time of CPUs and run time of tasks, in a kernel trace\n",
    .examples = "pfw-report run/\n"
                "pfw-report run/ -o report.html\n"
                "pfw-report ranks run/ --ts 10s..20s\n"
                "pfw-report tree run/ --rank 1 -o flame.svg\n"
                "pfw-report compare before/ after/\n"
                "pfw-report dlio run/ -o traced.yaml\n"
                "pfw-report latency run/ --from send --to receive --key sender,number\n",
};

/* The view is saved with run B, once it is known to be no trace of run A. */
static pfw_status open_both(pfw_report_command *work, pfw_error *error)
{
    pfw_tool *tool = &work->tool;
    const char *view = tool->save_view;

    tool->save_view = NULL;
    PFW_TRY(pfw_tool_open_run(tool, &tool->words.items[0], 1, &work->runs[0], error));
    if (view)
        PFW_TRY(pfw_run_check_output(work->runs[0], view, tool->force, error));
    tool->save_view = view;
    return pfw_tool_open_run(tool, &tool->words.items[1], 1, &work->runs[1], error);
}

static pfw_status open_runs(pfw_report_command *work, pfw_error *error)
{
    pfw_tool *tool = &work->tool;
    const char *output = work->request.output;

    if (strcmp(work->request.options.name, "compare") == 0)
        PFW_TRY(open_both(work, error));
    else
        PFW_TRY(pfw_tool_open_run(tool, tool->words.items, tool->words.count, work->runs, error));

    for (size_t at = 0; output && at < PFW_COUNT_OF(work->runs) && work->runs[at]; at++)
        PFW_TRY(pfw_run_check_output(work->runs[at], output, tool->force, error));
    return PFW_OK;
}

/* A page travels without its command line, so it says what it is of. */
static void describe(const pfw_report_command *work, pfw_buffer *subject, pfw_buffer *selection)
{
    const pfw_words *paths = &work->tool.words;

    pfw_buffer_add_text(subject, paths->count ? "Report on " : "Report");
    for (size_t at = 0; at < paths->count && at < 2; at++)
        pfw_buffer_format(subject, "%s%s", at ? " and " : "", paths->items[at]);
    if (paths->count > 2)
        pfw_buffer_format(subject, " and %zu more", paths->count - 2);

    pfw_buffer_add_text(selection, "only some events are selected: pfw-report");
    for (char **argument = work->arguments + 1; *argument; argument++)
        pfw_buffer_format(selection, strchr(*argument, ' ') ? " '%s'" : " %s", *argument);
}

static pfw_status render(const pfw_report_command *work, pfw_buffer *text, pfw_error *error)
{
    pfw_report_style style = work->request.style;
    pfw_buffer subject = {0};
    pfw_buffer selection = {0};

    describe(work, &subject, &selection);
    style.subject = pfw_buffer_string(&subject);
    style.selection = work->tool.selection ? pfw_buffer_string(&selection) : NULL;

    pfw_status status = subject.failed || selection.failed
                            ? pfw_fail_memory(error)
                            : pfw_report_write(text, work->report, &style, error);

    pfw_buffer_free(&subject);
    pfw_buffer_free(&selection);
    return status;
}

static pfw_status deliver(const pfw_report_command *work, pfw_error *error)
{
    const pfw_output output = {.path = work->request.output,
                               .descriptor = STDOUT_FILENO,
                               .force = work->tool.force,
                               .is_forwarded = work->request.is_forwarded};
    pfw_output_stream *stream = NULL;
    pfw_buffer text = {0};
    pfw_status status = render(work, &text, error);

    if (status == PFW_OK)
        status = pfw_output_stream_open(&output, work->runs[0], &stream, error);
    if (status == PFW_OK)
        status = pfw_output_stream_write(stream, &text, error);
    if (status == PFW_OK)
        status = pfw_output_stream_finish(stream, error);
    pfw_output_stream_close(stream);
    pfw_buffer_free(&text);
    return status;
}

static void say_notes(pfw_report_command *work)
{
    const pfw_report *report = work->report;
    bool is_empty = pfw_result_of(report)->matched_nothing;

    for (size_t at = 0; at < PFW_COUNT_OF(work->runs) && work->runs[at]; at++)
        pfw_tool_report_problems(&work->tool, work->runs[at], 0);

    /* A page holds the warnings of the reports that were added to it. */
    for (size_t at = 0; at < report->note_count && !is_empty; at++) {
        const pfw_note *note = &report->notes[at];

        if (note->kind == PFW_NOTE_WARNING && strcmp(note->report, work->request.options.name) == 0)
            pfw_tool_warn(&work->tool, "%s", note->text);
        else if (work->request.style.format == PFW_REPORT_YAML)
            pfw_tool_say(&work->tool, "%s", note->text);
    }
    if (is_empty)
        pfw_tool_explain_empty(&work->tool, work->runs[0]);
}

static pfw_status answer(pfw_report_command *work, pfw_error *error)
{
    PFW_TRY(pfw_report_settle(&work->request, &work->tool, error));
    PFW_TRY(open_runs(work, error));
    PFW_TRY(
        pfw_report_run(work->runs[0], work->runs[1], &work->request.options, &work->report, error));
    say_notes(work);
    return deliver(work, error);
}

pfw_status pfw_report_command_run(pfw_report_command *command, pfw_error *error)
{
    pfw_status status = answer(command, error);

    pfw_report_close(command->report);
    for (size_t at = 0; at < PFW_COUNT_OF(command->runs); at++)
        pfw_run_close(command->runs[at]);
    return status;
}

pfw_status pfw_report_command_start(pfw_report_command *command, const char *name,
                                    const char *usage, int argc, char **argv, pfw_error *error)
{
    const pfw_option_group groups[] = {
        PFW_SELECTION_GROUP(&command->tool),
        {"Output", PFW_REPORT_OUTPUT_OPTIONS, &command->request},
        {"For one report", PFW_REPORT_OPTIONS, &command->request},
        PFW_RUN_GROUPS(&command->tool),
        {0},
    };

    *command =
        (pfw_report_command){.tool.manual = &command->manual, .manual = MANUAL, .arguments = argv};
    for (size_t at = 0; at < PFW_MOST_REPORTS; at++)
        command->names[at] = pfw_report_name(at);
    command->manual.name = name;
    command->manual.usage = usage;
    command->manual.commands = command->names;
    return pfw_tool_start(&command->tool, groups, argc, argv, error);
}
