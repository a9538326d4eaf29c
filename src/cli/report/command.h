/* What pfw-report does, for it and for pfw-mpi. */
#ifndef PFW_CLI_REPORT_COMMAND_H
#define PFW_CLI_REPORT_COMMAND_H

#include "cli/report/manual.h"

/* It must not move once it has started. */
typedef struct {
    pfw_tool tool;
    pfw_report_manual help;
    pfw_report_request request;
    char **arguments;
    PFW_ARRAY(pfw_run *) runs;
    pfw_report *report;
    pfw_buffer said; /* the tool's transcript */
    bool has_regressed;
} pfw_report_command;

/* As pfw_tool_start, for the command's tool. The names are as for pfw_report_manual_fill. */
PFW_MUST_USE pfw_status pfw_report_command_start(pfw_report_command *command, const char *tool_name,
                                                 const char *invocation, int argc, char **argv,
                                                 pfw_error *error);

/* Opens the runs, makes the report, writes it, and closes the runs. */
PFW_MUST_USE pfw_status pfw_report_command_run(pfw_report_command *command, pfw_error *error);

/* As pfw_tool_finish, but a comparison that fails its gate gives 3. */
int pfw_report_command_finish(pfw_report_command *command, pfw_status status,
                              const pfw_error *error);

#endif
