/* The run's dictionary of paths as the list of texts that every vector of the field file has. */
#ifndef PFW_SCAN_RUN_PATHS_H
#define PFW_SCAN_RUN_PATHS_H

#include "expr/vector.h"
#include "model/run.h"

typedef struct pfw_run_paths {
    pfw_text_list list;
    pfw_path_dictionary dictionary;
} pfw_run_paths;

/* Opens them at the first call. They last until the run recovers. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_run_paths_get(pfw_run *run, const pfw_run_paths **paths,
                                          pfw_error *error);

#endif
