/* An extent's table of files as one scan sees it: each file's path, and which pass each test. */
#ifndef PFW_SCAN_EXTENT_FILES_H
#define PFW_SCAN_EXTENT_FILES_H

#include <pthread.h>

#include "index/format/head.h"
#include "scan/context.h"

typedef struct {
    const pfw_scan_context *context;
    const pfw_head *head;
    size_t trace;

    pthread_mutex_t lock;
    bool is_loaded; /* and then the rest is set, and stays as it is */
    const pfw_text_list *texts;
    pfw_cell *cells; /* by id */
    size_t count;
    struct pfw_file_test *tests; /* by number */
    pfw_arena storage;
} pfw_extent_files;

pfw_extent_files pfw_extent_files_of(const pfw_scan_context *context, const pfw_head *head,
                                     size_t trace);
void pfw_extent_files_free(pfw_extent_files *files);

static inline bool pfw_extent_files_are_loaded(const pfw_extent_files *files)
{
    return __atomic_load_n(&files->is_loaded, __ATOMIC_ACQUIRE);
}

/* Loads them unless that is done, and runs the filter's tests on them. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_extent_files_load(pfw_extent_files *files, pfw_codec *codec,
                                              pfw_memo *memo, pfw_error *error);

/* Of a test on events whose files' ids lie within the bounds. The bloom filter may be empty. */
pfw_truth_bounds pfw_extent_files_truth(const pfw_extent_files *files, const pfw_test *test,
                                        pfw_bounds ids, pfw_bytes bloom);

#endif
