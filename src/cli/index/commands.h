/* The commands of pfw-index. Each takes its paths from the tool's words. */
#ifndef PFW_CLI_INDEX_COMMANDS_H
#define PFW_CLI_INDEX_COMMANDS_H

#include "cli/run.h"

typedef pfw_status pfw_index_command(pfw_tool *tool, pfw_error *error);

pfw_index_command pfw_command_status;
pfw_index_command pfw_command_verify;

#endif
