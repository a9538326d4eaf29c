/* What the tools say beside an answer: the run's problems, and what aggregated rows cost it. */
#ifndef PFW_CLI_REMARKS_H
#define PFW_CLI_REMARKS_H

#include "cli/tool.h"
#include "pfw/query.h"

/* Call once a run, before the answer, which a reader may stop reading. Names each file whose data
 * is missing, adds one warning line for the lesser losses, and sets lacks_data as the exit codes
 * require. Of the problems that lose nothing, it tells of the kinds whose bits are in run_kinds. */
void pfw_tool_report_problems(pfw_tool *tool, const pfw_run *run, unsigned run_kinds);

#define PFW_ALL_PROBLEMS (~0U)

/* The same, less what traces remember of their inputs, for a tool that has just said that. */
void pfw_tool_report_trace_problems(pfw_tool *tool, const pfw_run *run);

/* Call after the answer, which may have found a trace changed and indexed it again. */
void pfw_tool_report_new_problems(pfw_tool *tool, const pfw_run *run, const pfw_run_facts *before);

/* One warning, if aggregated rows were left out, counted at their mean, or cut by a window. */
void pfw_tool_report_stats(pfw_tool *tool, const pfw_query_stats *stats);

/* Appends "1 file" or "1,024 files". */
void pfw_count_describe(pfw_buffer *out, uint64_t count, const char *noun);

/* Appends "PATH:LINE: cause", without a newline and not yet safe for a terminal. */
void pfw_problem_describe(pfw_buffer *out, const pfw_problem *problem);

/* Appends the line that sums up a build that took this long, with its newline. */
void pfw_build_describe(pfw_buffer *out, const pfw_run_facts *facts, int64_t elapsed_ns);

#endif
