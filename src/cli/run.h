/* What the tools that read a run share: its options, and opening it. */
#ifndef PFW_CLI_RUN_H
#define PFW_CLI_RUN_H

#include "cli/tool.h"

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

#endif
