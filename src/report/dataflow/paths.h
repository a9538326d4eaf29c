/* One name for each file: its absolute path, without dots or doubled slashes. The tracer records a
 * path as the program spelt it, and each process's folder in its start event and its chdir calls.
 */
#ifndef PFW_REPORT_DATAFLOW_PATHS_H
#define PFW_REPORT_DATAFLOW_PATHS_H

#include "report/reporter.h"

/* Matches the paths that have another name. One that starts with # is a hash with no name. */
#define PFW_UNRESOLVED_PATH "'^[^/#]|//|/[.][.]?(/|$)'"

/* What a recorded path stands for in one process. */
typedef struct {
    pfw_cell path;            /* missing until it is set */
    uint32_t files_in_folder; /* that openat has opened, and whose calls have the folder's path */
    bool is_ambiguous;        /* since there were several */
} pfw_open_path;

/* Empty when zeroed. Here and below, a failed allocation is remembered in the reporter. */
typedef struct {
    pfw_reporter *reporter;
    pfw_table *moves; /* of processes to folders, in order of time */
    size_t next_move;
    pfw_dictionary keys; /* a process, and a path as recorded or else missing for its folder */
    PFW_ARRAY(pfw_open_path) paths;
    pfw_buffer text;
} pfw_path_resolver;

/* Reads the folders of the whole run, whatever is selected. */
PFW_MUST_USE pfw_status pfw_resolver_start(pfw_path_resolver *resolver, pfw_reporter *reporter,
                                           pfw_error *error);
void pfw_resolver_free(pfw_path_resolver *resolver);

/* The folder of a process at a moment no earlier than the last; missing if it is not known. */
pfw_cell pfw_resolver_folder(pfw_path_resolver *resolver, pfw_cell process, int64_t now_ns);

/* A path from a folder. Without a folder, a relative path stays relative. */
pfw_cell pfw_resolver_join(pfw_path_resolver *resolver, pfw_cell folder, pfw_cell path);

/* A transfer is recorded under the path of its open, wherever the process has moved since. NULL if
 * memory is short, and valid until the next call on the resolver. */
pfw_open_path *pfw_resolver_open_file(pfw_path_resolver *resolver, pfw_cell process,
                                      pfw_cell recorded);

#endif
