/* The warning about names that are declared in files which were not named. */
#ifndef PFW_CLI_QUERY_NAMES_H
#define PFW_CLI_QUERY_NAMES_H

#include "cli/question.h"

/* Asks the run only if single files were named and the question depends on files or hosts. */
void pfw_warn_of_missing_names(pfw_tool *tool, pfw_run *run, const pfw_question *question);

#endif
