#include "cli/tool.h"

#include <malloc.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/output_file.h"
#include "base/suggest.h"
#include "base/terminal.h"
#include "cli/complete.h"
#include "gzip/inflater.h"

enum {
    MAX_GROUPS = 16
};

/* The settings of the options that every tool has. */
typedef struct {
    pfw_tool *tool;
    pfw_option_group groups[MAX_GROUPS];
} command_line;

/* One write a message, so that those of several processes do not mix. */
static void print_message(pfw_tool *tool, const char *text, bool has_lines)
{
    pfw_buffer line = {0};

    if (tool->is_silent)
        return;
    pfw_buffer_format(&line, "%s: ", tool->manual->name);
    (has_lines ? pfw_terminal_message : pfw_terminal_text)(&line, pfw_bytes_of(text));
    pfw_buffer_add_byte(&line, '\n');

    pfw_progress_erase(&tool->progress);
    fputs(pfw_buffer_string(&line) ? line.data : "out of memory\n", stderr);
    pfw_buffer_free(&line);
}

void pfw_tool_say(pfw_tool *tool, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    print_message(tool, text ? text : "out of memory", false);
    if (tool->transcript && text)
        pfw_buffer_add(tool->transcript, (pfw_bytes){text, strlen(text) + 1});
    free(text);
}

pfw_status pfw_tool_print(pfw_tool *tool, pfw_buffer *text, pfw_error *error)
{
    pfw_status status = pfw_buffer_status(text, error);

    pfw_progress_erase(&tool->progress);
    if (status == PFW_OK && !tool->is_silent)
        status = pfw_output_file_save(NULL, pfw_buffer_bytes(text), error);
    pfw_buffer_free(text);
    return status;
}

static pfw_status print_and_end(pfw_tool *tool, pfw_buffer *text, pfw_error *error)
{
    PFW_TRY(pfw_tool_print(tool, text, error));
    return PFW_END;
}

static pfw_status print_help(void *target, const pfw_option *option, const char *value,
                             pfw_error *error)
{
    const command_line *line = target;
    pfw_buffer text = {0};

    (void)value;
    pfw_help_write(&text, line->tool->manual, line->groups, strcmp(option->name, "help") != 0);
    return print_and_end(line->tool, &text, error);
}

static pfw_status print_version(void *target, const pfw_option *option, const char *value,
                                pfw_error *error)
{
    const command_line *line = target;
    pfw_buffer text = {0};
    pfw_inflater inflater;

    (void)option, (void)value;
    PFW_TRY(pfw_inflater_choose(&inflater, error));
    pfw_buffer_format(&text, "%s " PFW_VERSION "\ninflater: %s\n", line->tool->manual->name,
                      inflater.methods->name);
    pfw_inflater_close(&inflater);
    return print_and_end(line->tool, &text, error);
}

static const pfw_option HELP_OPTIONS[] = {
    {"help", 'h', NULL, print_help, 0, "print the help"},
    {"help-all", 0, NULL, print_help, 0, "print it with every option described"},
    {"version", 0, NULL, print_version, 0, "print the version"},
    {0},
};

static void show_progress(void *context, uint64_t done_bytes, uint64_t total_bytes)
{
    pfw_tool *tool = context;

    if (!tool->is_silent)
        pfw_progress_update(&tool->progress, done_bytes, total_bytes);
}

static void show_notice(void *context, const char *line)
{
    print_message(context, line, false);
}

/* A tool lives for milliseconds, and giving memory back to fault it in again would take many. */
static void keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 1 << 20);
#endif
}

pfw_status pfw_tool_start(pfw_tool *tool, const pfw_option_group *groups, int argc, char **argv,
                          pfw_error *error)
{
    command_line line = {.tool = tool};
    size_t count = 0;

    /* Both become errors of a write, so that no half-written file is left behind. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    keep_freed_memory();
    tool->run_options.progress = show_progress;
    tool->run_options.notice = show_notice;
    tool->run_options.context = tool;

    for (; groups[count].options && count < MAX_GROUPS - 2; count++)
        line.groups[count] = groups[count];
    line.groups[count] = (pfw_option_group){NULL, HELP_OPTIONS, &line};

    if (argc > 2 && strcmp(argv[1], "--complete") == 0) {
        pfw_buffer candidates = {0};

        pfw_complete(&candidates, tool->manual->commands, line.groups, argv + 2, (size_t)argc - 2);
        return print_and_end(tool, &candidates, error);
    }
    return pfw_options_parse(line.groups, argv + (argc > 0), &tool->words, error);
}

pfw_status pfw_tool_take_command(pfw_tool *tool, const char *what, const char *const *names,
                                 size_t *chosen, pfw_error *error)
{
    pfw_words *words = &tool->words;

    if (!words->count) {
        pfw_buffer usage = {0};

        pfw_help_write_usage(&usage, tool->manual);
        pfw_error_format(error, "name a %s\n%.*s", what, usage.failed ? 0 : (int)usage.length - 1,
                         usage.failed ? "" : usage.data);
        pfw_buffer_free(&usage);
        return PFW_USAGE;
    }
    PFW_TRY(pfw_choose(what, pfw_bytes_of(words->items[0]), names, chosen, error));
    words->count--;
    memmove((void *)words->items, (void *)(words->items + 1), words->count * sizeof *words->items);
    return PFW_OK;
}

int pfw_tool_finish(pfw_tool *tool, pfw_status status, const pfw_error *error)
{
    bool has_failed = status != PFW_OK && status != PFW_END;

    pfw_progress_erase(&tool->progress);
    if (has_failed)
        print_message(tool, error->message, true);
    pfw_selection_close(tool->selection);
    pfw_buffer_free(&tool->phases);
    pfw_buffer_free(&tool->shifts);
    free((void *)tool->words.items);

    if (status == PFW_USAGE)
        return PFW_EXIT_USAGE;
    return has_failed || tool->lacks_data ? PFW_EXIT_FAILED : PFW_EXIT_ANSWERED;
}
