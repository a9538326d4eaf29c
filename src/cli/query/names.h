/* Warnings about names: those declared in files which were not named, and mistyped ones. */
#ifndef PFW_CLI_QUERY_NAMES_H
#define PFW_CLI_QUERY_NAMES_H

#include "cli/question.h"

/* Asks the run only if single files were named and the question depends on files or hosts. */
void pfw_warn_of_missing_names(pfw_tool *tool, pfw_run *run, const pfw_question *question);

/* For an answer that is not empty: names each name or category in the selection that the run
 * lacks, if the run has one like it. Lists written for any run name calls that this one never made.
 */
void pfw_warn_of_near_names(pfw_tool *tool, pfw_run *run);

/* Names each argument that the plan shows, groups or sorts by, and that the run lacks. */
void pfw_warn_of_absent_arguments(pfw_tool *tool, pfw_run *run, const pfw_plan *plan);

#endif
