/* The commands of pfw-index. Each takes its paths from the tool's words. */
#ifndef PFW_CLI_INDEX_COMMANDS_H
#define PFW_CLI_INDEX_COMMANDS_H

#include "cli/run.h"

typedef pfw_status pfw_index_command(pfw_tool *tool, pfw_error *error);

pfw_index_command pfw_command_build;
pfw_index_command pfw_command_status;
pfw_index_command pfw_command_verify;

/* Its settings are a pfw_run_options. */
extern const pfw_option PFW_BUILD_OPTIONS[];

/* PFW_USAGE if one of those was given to this other command. */
PFW_MUST_USE pfw_status pfw_refuse_build_options(const pfw_tool *tool, const char *command,
                                                 pfw_error *error);

#endif
