/* An extent's files as one scan sees them: each file's path, and which pass each test. */
#ifndef PFW_SCAN_EXTENT_FILES_H
#define PFW_SCAN_EXTENT_FILES_H

#include <pthread.h>

#include "index/format/head.h"
#include "scan/context.h"

typedef struct {
    const pfw_scan_context *context;
    const pfw_head *head;
    const pfw_path_table *table; /* with the map, if the scan needs files */
    pfw_map_place place;

    pthread_mutex_t lock;
    bool is_loaded;  /* and then the rest is set, and stays as it is */
    pfw_cell *cells; /* by id; of the run's list of paths */
    size_t count;
    struct pfw_file_test *tests; /* by number */
    pfw_arena storage;
} pfw_extent_files;

/* The head need not have been read. They hold nothing until they are loaded. */
PFW_MUST_USE pfw_status pfw_extent_files_open(pfw_extent_files *files,
                                              const pfw_scan_context *context, const pfw_head *head,
                                              size_t trace, const pfw_extent *extent,
                                              pfw_error *error);
void pfw_extent_files_free(pfw_extent_files *files);

static inline bool pfw_extent_files_are_loaded(const pfw_extent_files *files)
{
    return __atomic_load_n(&files->is_loaded, __ATOMIC_ACQUIRE);
}

/* Reads the map unless that is done. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_extent_files_load(pfw_extent_files *files, pfw_error *error);

/* For loaded files. Sets, by number, whether each test passes one of some ids, which are in range.
 */
void pfw_extent_files_test(const pfw_extent_files *files, const int64_t *ids, size_t count,
                           bool *any_passes);

/* Whether some file may pass, as far as is known without the map. */
bool pfw_extent_files_may_pass(const pfw_extent_files *files, const pfw_test *test);

/* Of a test on events whose files' ids lie within the bounds. */
pfw_truth_bounds pfw_extent_files_truth(const pfw_extent_files *files, const pfw_test *test,
                                        pfw_bounds ids);

#endif
