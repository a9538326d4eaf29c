#include "cli/report/command.h"

#include <unistd.h>

#include "cli/empty.h"
#include "cli/remarks.h"
#include "model/claims.h"
#include "report/notes.h"
#include "write/output_stream.h"

enum {
    EXIT_REGRESSED = 3
};

static pfw_status refuse_query_option(void *target, const pfw_option *option, const char *value,
                                      pfw_error *error)
{
    (void)target, (void)option, (void)value;
    return pfw_fail(error, PFW_USAGE, "no report has this option; it belongs to `pfw query`");
}

/* Those that users add to "pfw run/" most. Without help they are listed nowhere. */
static const pfw_option QUERY_OPTIONS[] = {
    {"count", 0, NULL, refuse_query_option, 0, NULL},
    {"group-by", 0, "LIST", refuse_query_option, 0, NULL},
    {"agg", 0, "LIST", refuse_query_option, 0, NULL},
    {"sort", 0, "LIST", refuse_query_option, 0, NULL},
    {"follow", 0, NULL, refuse_query_option, 0, NULL},
    {0},
};

static pfw_status check_output(const pfw_report_command *work, const char *path, pfw_error *error)
{
    for (size_t at = 0; path && at < work->runs.count; at++)
        PFW_TRY(pfw_run_check_output(work->runs.items[at], path, work->tool.force, error));
    return PFW_OK;
}

static pfw_status add_run(pfw_report_command *work, const char *const *paths, size_t count,
                          pfw_error *error)
{
    if (!PFW_RESERVE(work->runs, work->runs.count + 1))
        return pfw_fail_memory(error);
    PFW_TRY(
        pfw_tool_open_run(&work->tool, paths, count, &work->runs.items[work->runs.count], error));
    work->runs.count++;
    return PFW_OK;
}

/* The view is saved with the last run, once it is known to be no trace of the others. */
static pfw_status open_runs(pfw_report_command *work, pfw_error *error)
{
    pfw_tool *tool = &work->tool;
    const pfw_words *paths = &tool->words;
    const char *view = tool->save_view;
    size_t at = 0;

    tool->save_view = NULL;
    for (; work->request.has_run_per_path && at + 1 < paths->count; at++)
        PFW_TRY(add_run(work, &paths->items[at], 1, error));
    PFW_TRY(check_output(work, view, error));
    tool->save_view = view;
    PFW_TRY(add_run(work, at ? &paths->items[at] : paths->items, paths->count - at, error));
    return check_output(work, work->request.output, error);
}

/* A page travels without its command line, so it says what it is of. */
static void describe(const pfw_report_command *work, pfw_buffer *subject, pfw_buffer *selection)
{
    const pfw_words *paths = &work->tool.words;

    pfw_buffer_add_text(subject, paths->count ? "Report on " : "Report");
    for (size_t at = 0; at < paths->count && at < 2; at++)
        pfw_buffer_format(subject, "%s%s",
                          !at                ? ""
                          : paths->count > 2 ? ", "
                                             : " and ",
                          paths->items[at]);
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
        status = pfw_output_stream_open(&output, work->runs.items[0], &stream, error);
    if (status == PFW_OK)
        status = pfw_output_stream_write(stream, &text, error);
    if (status == PFW_OK)
        status = pfw_output_stream_finish(stream, error);
    pfw_output_stream_close(stream);
    pfw_buffer_free(&text);
    return status;
}

static void warn_of_runs(pfw_report_command *work)
{
    for (size_t at = 0; at < work->runs.count; at++)
        pfw_tool_report_problems(&work->tool, work->runs.items[at], 0);
    if (!pfw_result_of(work->report)->matched_nothing)
        return;

    /* What the trace seems to lack is only what the selection left out. */
    pfw_notes_drop_warnings((pfw_result *)work->report);
    pfw_tool_explain_empty(&work->tool, work->runs.items[0]);
}

/* A file travels without its command line and standard error, so the shifts and all that the tool
 * has said join the notes. */
static pfw_status keep_what_was_said(pfw_report_command *work, pfw_error *error)
{
    const char *shifts = pfw_run_shifts(work->runs.items[0]);
    pfw_buffer *said = &work->said;

    work->tool.transcript = NULL;
    if (*shifts && !work->tool.aligns)
        pfw_buffer_format(said, "times are moved by --shift %s%c", shifts, 0);
    for (size_t at = 0; !said->failed && at < said->length; at += strlen(said->data + at) + 1) {
        const char *text = said->data + at;

        text += pfw_bytes_starts_with(pfw_bytes_of(text), PFW_WARNING) ? strlen(PFW_WARNING) : 0;
        said->failed = !pfw_notes_warn_of_run((pfw_result *)work->report, text);
    }
    return pfw_buffer_status(said, error);
}

/* A page holds the warnings of the reports that were added to it. */
static void say_notes(pfw_report_command *work)
{
    for (size_t at = 0; at < work->report->note_count; at++) {
        const pfw_note *note = &work->report->notes[at];

        if (strcmp(note->report, work->request.options.name) != 0)
            continue;
        if (note->kind == PFW_NOTE_WARNING)
            pfw_tool_warn(&work->tool, "%s", note->text);
        else if (work->request.style.format == PFW_REPORT_YAML)
            pfw_tool_say(&work->tool, "%s", note->text);
    }
}

/* A report of no events would hide the message that says why there are none. */
static pfw_status refuse_unread_runs(pfw_report_command *work)
{
    for (size_t at = 0; at < work->runs.count; at++) {
        const pfw_run_facts *facts = pfw_run_describe(work->runs.items[at]);

        if (facts->failed_files && facts->events + facts->counters == 0)
            pfw_tool_report_problems(&work->tool, work->runs.items[at], 0);
    }
    return work->tool.lacks_data ? PFW_END : PFW_OK;
}

static pfw_status answer(pfw_report_command *work, pfw_error *error)
{
    pfw_report_options *options = &work->request.options;

    PFW_TRY(pfw_report_settle(&work->request, &work->tool, error));
    work->tool.transcript = &work->said;
    PFW_TRY(open_runs(work, error));
    PFW_TRY(refuse_unread_runs(work));

    pfw_run **runs = work->runs.items;
    bool compares = strcmp(options->name, "compare") == 0;

    options->runs = runs + 1;
    options->run_count = compares ? 0 : work->runs.count - 1;
    PFW_TRY(pfw_report_run(runs[0], compares ? runs[1] : NULL, options, &work->report, error));
    work->has_regressed = work->report->has_regressed;
    warn_of_runs(work);
    PFW_TRY(keep_what_was_said(work, error));
    say_notes(work);
    return deliver(work, error);
}

pfw_status pfw_report_command_run(pfw_report_command *command, pfw_error *error)
{
    pfw_status status = answer(command, error);

    pfw_report_close(command->report);
    for (size_t at = 0; at < command->runs.count; at++)
        pfw_run_close(command->runs.items[at]);
    free((void *)command->runs.items);
    command->tool.transcript = NULL;
    pfw_buffer_free(&command->said);
    return status;
}

int pfw_report_command_finish(pfw_report_command *command, pfw_status status,
                              const pfw_error *error)
{
    int code = pfw_tool_finish(&command->tool, status, error);

    pfw_report_manual_free(&command->help);
    return code == PFW_EXIT_ANSWERED && command->has_regressed ? EXIT_REGRESSED : code;
}

pfw_status pfw_report_command_start(pfw_report_command *command, const char *tool_name,
                                    const char *invocation, int argc, char **argv, pfw_error *error)
{
    const pfw_option_group groups[] = {
        {"Options", command->help.options, &command->request},
        PFW_SELECTION_GROUP(&command->tool),
        PFW_RUN_GROUPS(&command->tool),
        {NULL, QUERY_OPTIONS, command},
        {0},
    };

    *command = (pfw_report_command){.tool.manual = &command->help.manual, .arguments = argv};
    PFW_TRY(pfw_report_manual_fill(&command->help, tool_name, invocation, argv, error));
    return pfw_tool_start(&command->tool, groups, argc, argv, error);
}
