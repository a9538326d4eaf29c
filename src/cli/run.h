/* What the tools that read a run share: options, opening it, and what to say about an answer. */
#ifndef PFW_CLI_RUN_H
#define PFW_CLI_RUN_H

#include "cli/tool.h"
#include "pfw/query.h"

/* The settings of each of these tables are a pfw_tool. */
extern const pfw_option PFW_SELECTION_OPTIONS[]; /* --name ... --where --view --save-view */
extern const pfw_option PFW_THREAD_OPTIONS[];    /* -j */
extern const pfw_option PFW_INDEX_OPTIONS[];     /* --index-dir --strict */
extern const pfw_option PFW_READER_OPTIONS[];    /* --shift ... --no-refresh --memory */

/* clang-format off */
#define PFW_SELECTION_GROUP(tool) {"Selecting", PFW_SELECTION_OPTIONS, tool}
#define PFW_RUN_GROUPS(tool) \
    {"Other options", PFW_THREAD_OPTIONS, tool}, \
    {NULL, PFW_INDEX_OPTIONS, tool}, \
    {NULL, PFW_READER_OPTIONS, tool}
/* clang-format on */

/* Opens the run under these paths (usually tool->words) with the tool's options, and obeys
 * --save-view. The caller closes the run. */
PFW_MUST_USE pfw_status pfw_tool_open_run(pfw_tool *tool, const char *const *paths,
                                          size_t path_count, pfw_run **run, pfw_error *error);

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

/* Call when nothing matched the tool's selection: says why, if that can be told. */
void pfw_tool_explain_empty(pfw_tool *tool, pfw_run *run);

/* Appends "1 file" or "1,024 files". */
void pfw_count_describe(pfw_buffer *out, uint64_t count, const char *noun);

/* Appends "PATH:LINE: cause", without a newline and not yet safe for a terminal. */
void pfw_problem_describe(pfw_buffer *out, const pfw_problem *problem);

/* Appends the line that sums up a build that took this long, with its newline. */
void pfw_build_describe(pfw_buffer *out, const pfw_run_facts *facts, int64_t elapsed_ns);

#endif
