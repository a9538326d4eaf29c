/* pfw: lists the tools and the reports, and replaces itself with the tool that a command needs.
 * It links no library but the C library, so that it adds little to the start of a query. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/suggest.h"
#include "base/terminal.h"
#include "cli/complete.h"
#include "cli/report/list.h"
#include "cli/tool.h"

typedef struct {
    const char *name; /* its program is pfw-NAME */
    const char *purpose;
    const char *needs; /* NULL if no build leaves it out */
} tool;

static const tool TOOLS[] = {
    {"query", "select, aggregate and export events, or follow a running job", NULL},
    {"view", "explore a run in a browser: findings, a timeline and tables",
     "GSL, libyaml and libmicrohttpd 0.9.74 or later (libgsl-dev, libyaml-dev, libmicrohttpd-dev)"},
    {"report", "make one of the reports below", "GSL and libyaml (libgsl-dev, libyaml-dev)"},
    {"index", "build, inspect, verify or remove the index of a run", NULL},
    {"import", "write Chrome JSON, CTF, trace.dat or Paraver traces as a run", NULL},
    {"prv", "edit, count and check Paraver traces", NULL},
    {"mpi", "build, query and report across nodes, under mpirun or srun",
     "the cluster's own MPI (mpicc, as in libopenmpi-dev), so no wheel has it"},
    {0},
};

static const tool *find_tool(const char *name)
{
    const tool *found = TOOLS;

    while (found->name && strcmp(found->name, name) != 0)
        found++;
    return found->name ? found : NULL;
}

/* The tools and then the reports, from 0; NULL after the last. */
static const char *command_name(size_t index)
{
    const size_t tool_count = PFW_COUNT_OF(TOOLS) - 1;

    return index < tool_count ? TOOLS[index].name : PFW_REPORT_NAMES[index - tool_count];
}

static bool is_command(const char *word)
{
    size_t at = 0;

    while (command_name(at) && strcmp(command_name(at), word) != 0)
        at++;
    return command_name(at) != NULL;
}

static bool is_help(const char *word)
{
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 ||
           strcmp(word, "--help-all") == 0;
}

/* A path that does not exist is still the report's to complain of. */
static bool is_path(const char *word)
{
    return word[0] != '-' && !is_command(word) && (strpbrk(word, "/.") || access(word, F_OK) == 0);
}

/* Tools are taken from beside this program's real file, so that they are of the same release. */
static pfw_status locate(const tool *wanted, char path[PATH_MAX], pfw_error *error)
{
    char own[PATH_MAX];

    if (!realpath("/proc/self/exe", own))
        return pfw_fail_errno(error, "cannot find the folder of the tools from /proc/self/exe");
    if (snprintf(path, PATH_MAX, "%s/pfw-%s", dirname(own), wanted->name) >= PATH_MAX)
        return pfw_fail(error, PFW_SYSTEM, "the path of pfw-%s is too long", wanted->name);
    return PFW_OK;
}

/* Returns only if it fails. The tool's path is put in arguments[0]. */
static pfw_status run_tool(const tool *wanted, const char **arguments, pfw_error *error)
{
    char path[PATH_MAX];

    PFW_TRY(locate(wanted, path, error));
    arguments[0] = path;
    execv(path, (char *const *)arguments);
    arguments[0] = NULL;

    if (errno == ENOENT && wanted->needs)
        return pfw_fail(error, PFW_SYSTEM, "%s is not installed: it must be built with %s", path,
                        wanted->needs);
    return pfw_fail_errno(error, "cannot run %s", path);
}

/* Runs what the words ask for, which end in NULL. The tool gets first, if it is set, before its
 * arguments, and last after them. */
static pfw_status run(const char *first, char *const *words, const char *last, pfw_error *error)
{
    const tool *named = find_tool(words[0]);
    pfw_words arguments = {0};
    bool has_room = PFW_PUSH(arguments, NULL) && (!first || PFW_PUSH(arguments, first));

    if (is_path(words[0]))
        has_room &= PFW_PUSH(arguments, PFW_REPORT_NAMES[0]);
    for (words += named != NULL; *words; words++)
        has_room &= PFW_PUSH(arguments, *words);
    has_room &= PFW_PUSH(arguments, last) && PFW_PUSH(arguments, NULL);

    pfw_status status = has_room
                            ? run_tool(named ? named : find_tool("report"), arguments.items, error)
                            : pfw_fail_memory(error);

    free((void *)arguments.items);
    return status;
}

static void describe(pfw_buffer *out)
{
    pfw_buffer_add_text(out, "Usage: pfw PATH... [OPTION...]    the summary of a run\n"
                             "       pfw COMMAND [ARGUMENT...]  a tool or a report\n"
                             "       pfw help COMMAND           its options\n"
                             "       pfw --version\n"
                             "\n"
                             "Answers questions about a folder of DFTracer traces, or a profile.\n"
                             "\n"
                             "Examples:\n"
                             "  pfw run/\n"
                             "  pfw diagnose run/\n"
                             "  pfw query run/ --group-by name --agg count,p99:dur\n"
                             "  pfw view run/\n"
                             "\n"
                             "Tools:\n");
    for (const tool *each = TOOLS; each->name; each++) {
        char path[PATH_MAX];
        pfw_error ignored;
        bool is_absent = locate(each, path, &ignored) == PFW_OK && access(path, F_OK) != 0;

        pfw_buffer_format(out, "  %-10s %s%s\n", each->name, each->purpose,
                          is_absent ? " (not installed)" : "");
    }
    pfw_buffer_add_text(out, "\nReports:\n");
    pfw_report_list_describe(out);
    pfw_buffer_add_text(out, "\nThe overview is `man pfw`.\n");
}

static pfw_status refuse_command(const char *word, pfw_error *error)
{
    pfw_suggestions nearest = {.typed = pfw_bytes_of(word)};
    pfw_buffer advice = {0};

    pfw_suggestions_offer(&nearest, PFW_LITERAL("help"));
    pfw_suggestions_offer(&nearest, PFW_LITERAL("--version"));
    for (size_t at = 0; command_name(at); at++)
        pfw_suggestions_offer(&nearest, pfw_bytes_of(command_name(at)));
    pfw_suggestions_write(&advice, &nearest);
    pfw_error_format(
        error, "'%.*s' is neither a command nor a path%s", pfw_quoted_length(nearest.typed), word,
        nearest.count && pfw_buffer_string(&advice) ? advice.data
                                                    : "; `pfw help` lists the commands");
    pfw_buffer_free(&advice);
    return PFW_USAGE;
}

/* A command wins over a folder of its name. With no other path, the folder may have been meant. */
static void point_out_folder(char *const *words)
{
    struct stat status;

    if (stat(words[0], &status) != 0 || !S_ISDIR(status.st_mode))
        return;
    for (char *const *word = words + 1; *word; word++) {
        if (access(*word, F_OK) == 0)
            return;
    }
    fprintf(stderr, "pfw: %s is taken as the command; for the folder, write %s/\n", words[0],
            words[0]);
}

/* pfw knows no tool's options, so any may take a value unless it has one: -j4, --name=read. */
static bool may_take_value(const char *word)
{
    return word[0] == '-' && (word[1] == '-' ? !strchr(word, '=') : strlen(word) == 2);
}

/* Makes "run/ diagnose" and "-j4 query" begin with their command. Unlike a first word, a later one
 * that names a file is that file. */
static void move_command_first(char **words, size_t count)
{
    if (!count || is_command(words[0]) || is_help(words[0]))
        return;
    for (size_t at = 1; at < count && strcmp(words[at - 1], "--") != 0; at++) {
        char *word = words[at];

        if (is_command(word) && !may_take_value(words[at - 1]) && access(word, F_OK) != 0) {
            memmove((void *)(words + 1), (void *)words, at * sizeof *words);
            words[0] = word;
            return;
        }
    }
}

/* It offers the commands itself, and leaves what follows one to that tool. */
static pfw_status complete(pfw_buffer *out, char **words, size_t count, pfw_error *error)
{
    size_t cursor = pfw_complete_cursor(count);

    move_command_first(words, cursor);

    const char *typed = words[cursor];
    bool wants_help = cursor > 0 && is_help(words[0]);

    if (!wants_help && (cursor > 0 || typed[0] == '-'))
        return run("--complete", words, NULL, error);

    pfw_buffer_add_text(out, *typed && !wants_help ? "files\n" : "words\n");
    if (!wants_help && pfw_bytes_starts_with(PFW_LITERAL("help"), typed))
        pfw_buffer_add_text(out, "help\n");
    for (size_t at = 0; cursor <= 1 && command_name(at); at++) {
        if (pfw_bytes_starts_with(pfw_bytes_of(command_name(at)), typed))
            pfw_buffer_format(out, "%s\n", command_name(at));
    }
    return PFW_OK;
}

/* Leaves in out what pfw itself has to print. */
static pfw_status obey(pfw_buffer *out, char **words, size_t count, pfw_error *error)
{
    const char *help_option = NULL;

    if (count > 1 && strcmp(words[0], "--complete") == 0)
        return complete(out, words + 1, count - 1, error);
    move_command_first(words, count);
    for (; *words && is_help(*words); words++)
        help_option = strcmp(*words, "--help-all") == 0 ? *words : "--help";

    if (!*words) {
        describe(out);
        return PFW_OK;
    }
    if (strcmp(words[0], "--version") == 0) {
        pfw_buffer_add_text(out, "pfw " PFW_VERSION "\n");
        return PFW_OK;
    }
    if (words[0][0] != '-' && !is_command(words[0]) && !is_path(words[0]))
        return refuse_command(words[0], error);
    if (is_command(words[0]) && !help_option)
        point_out_folder(words);
    return run(NULL, words, help_option, error);
}

/* As in the tools, a reader that has closed the pipe is no error. */
static pfw_status print(const pfw_buffer *text, pfw_error *error)
{
    PFW_TRY(pfw_buffer_status(text, error));
    signal(SIGPIPE, SIG_IGN);
    if ((fwrite(text->data, 1, text->length, stdout) == text->length && fflush(stdout) == 0) ||
        errno == EPIPE)
        return PFW_OK;
    return pfw_fail_errno(error, "standard output");
}

int main(int argc, char **argv)
{
    pfw_buffer text = {0};
    pfw_error error;
    pfw_status status = obey(&text, argv + (argc > 0), (size_t)(argc - (argc > 0)), &error);

    if (status == PFW_OK)
        status = print(&text, &error);
    if (status != PFW_OK) {
        text.length = 0;
        pfw_terminal_text(&text, pfw_bytes_of(error.message));
        fprintf(stderr, "pfw: %s\n", pfw_buffer_string(&text) ? text.data : "out of memory");
    }
    pfw_buffer_free(&text);

    if (status == PFW_USAGE)
        return PFW_EXIT_USAGE;
    return status == PFW_OK ? PFW_EXIT_ANSWERED : PFW_EXIT_FAILED;
}
