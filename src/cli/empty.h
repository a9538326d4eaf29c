/* Why nothing matched: the tests of a selection that no event of the run could pass. */
#ifndef PFW_CLI_EMPTY_H
#define PFW_CLI_EMPTY_H

#include "cli/tool.h"

/* Call when nothing matched the tool's selection: says why, if that can be told. */
void pfw_tool_explain_empty(pfw_tool *tool, pfw_run *run);

#endif
