/* What every tool does alike: its command line, its messages and its exit code.
 *
 *     int main(int argc, char **argv)
 *     {
 *         settings chosen = {0};
 *         pfw_tool tool = {.manual = &MANUAL};
 *         const pfw_option_group groups[] = {{"Output", OPTIONS, &chosen}, {0}};
 *         pfw_error error;
 *         pfw_status status = pfw_tool_start(&tool, groups, argc, argv, &error);
 *
 *         if (status == PFW_OK)
 *             status = work(&tool, &chosen, &error);
 *         return pfw_tool_finish(&tool, status, &error);
 *     }
 */
#ifndef PFW_CLI_TOOL_H
#define PFW_CLI_TOOL_H

#include "cli/help.h"
#include "cli/progress.h"
#include "cli/tty.h"
#include "pfw/run.h"
#include "pfw/selection.h"

enum {
    PFW_EXIT_ANSWERED = 0,
    PFW_EXIT_FAILED = 1,
    PFW_EXIT_USAGE = 2
};

/* Zero but for the manual before pfw_tool_start. It must not move afterwards. */
typedef struct {
    const pfw_manual *manual;
    bool is_silent;  /* print no help, message or progress: for all but one of many processes */
    pfw_words words; /* the arguments that are no options: a command, paths */

    /* From the shared options of cli/run.h. The callbacks draw progress and print notices, and
     * their context is this tool. */
    pfw_run_options run_options;
    pfw_buffer phases; /* the values of --phase, joined */
    pfw_buffer shifts; /* likewise those of --shift */
    bool aligns;
    bool is_strict;
    pfw_selection *selection; /* NULL if no selection flag was given */
    /* Set by --then: the test of its stage, which takes the place of the selection. */
    pfw_buffer *later_where;
    const char *save_view;
    bool force; /* an output may replace a trace that pfw did not write */

    pfw_buffer *transcript; /* if set, pfw_tool_say adds each message here too, with a NUL */

    bool lacks_data; /* exit with 1 even if the work returns PFW_OK */
    void *context;   /* the tool's own, for a callback that it adds to run_options */
    pfw_progress progress;
} pfw_tool;

/* Parses the command line, adding --help, --help-all and --version, which print and give PFW_END.
 * argv[0] is skipped. From here on, a closed pipe is a write's EPIPE and no signal. */
PFW_MUST_USE pfw_status pfw_tool_start(pfw_tool *tool, const pfw_option_group *groups, int argc,
                                       char **argv, pfw_error *error);

/* Prints the error unless the status is PFW_OK or PFW_END, frees what the tool holds, and gives the
 * exit code. */
int pfw_tool_finish(pfw_tool *tool, pfw_status status, const pfw_error *error);

/* Removes the first word, which must be one of names (ending in NULL), and gives its place there.
 * what is "command" or "report", for the usage error. */
PFW_MUST_USE pfw_status pfw_tool_take_command(pfw_tool *tool, const char *what,
                                              const char *const *names, size_t *chosen,
                                              pfw_error *error);

/* "NAME: ..." and "NAME: warning: ..." on stderr, with a newline, and safe for a terminal. */
void pfw_tool_say(pfw_tool *tool, const char *format, ...) PFW_PRINTF(2);
#define PFW_WARNING "warning: "
#define pfw_tool_warn(tool, ...) pfw_tool_say(tool, PFW_WARNING __VA_ARGS__)

/* Writes the buffer to stdout as it is, and frees it. PFW_END if the reader closed the pipe. */
PFW_MUST_USE pfw_status pfw_tool_print(pfw_tool *tool, pfw_buffer *text, pfw_error *error);

#endif
