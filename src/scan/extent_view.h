/* An extent as one question sees it: its series resolved, and its files once they are needed. */
#ifndef PFW_SCAN_EXTENT_VIEW_H
#define PFW_SCAN_EXTENT_VIEW_H

#include <pthread.h>

#include "expr/filter.h"
#include "index/format/head.h"
#include "scan/scan.h"

/* Past this many files, some would be in nearly every chunk. */
enum {
    PFW_MOST_PROBES = 64
};

/* What the extent holds of one of the filter's numbered tests. */
typedef struct {
    uint32_t key; /* of an argument, or PFW_NO_ID */
    uint32_t spread_keys[2];
    /* Of a file test, once the files are loaded: */
    unsigned char *truth_of_file;
    size_t passing_files;
    uint64_t *probes; /* the bloom hashes of those files, if they are few */
    size_t probe_count;
} pfw_local_test;

/* Empty when zeroed. */
typedef struct {
    pfw_run *run;
    size_t trace;
    pfw_head head;
    pfw_resolved_series *series;
    pfw_local_test *tests;
    pfw_arena storage;

    pthread_mutex_t lock;
    pfw_cell *files; /* by id, then a missing one; NULL until they are loaded */
    size_t file_count;
} pfw_extent_view;

/* fields has a bit for each field that must be resolved. */
PFW_MUST_USE pfw_status pfw_extent_view_open(pfw_extent_view *view, pfw_run *run, size_t trace,
                                             const pfw_extent *extent, unsigned fields,
                                             const pfw_filter *filter, pfw_error *error);
void pfw_extent_view_close(pfw_extent_view *view);

/* Loads the files unless that is done, and runs the filter's tests on them. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_extent_view_load_files(pfw_extent_view *view, const pfw_filter *filter,
                                                   pfw_codec *codec, pfw_memo *memo,
                                                   pfw_error *error);

/* The id of an argument's key, or PFW_NO_ID. */
uint32_t pfw_extent_view_key(const pfw_extent_view *view, pfw_bytes key);

#endif
