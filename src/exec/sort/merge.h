/* Merges sorted runs on many threads, and gives the result in batches of a fixed size. */
#ifndef PFW_EXEC_SORT_MERGE_H
#define PFW_EXEC_SORT_MERGE_H

#include "base/spool.h"
#include "exec/sort/page.h"

typedef struct {
    const char *data; /* NULL if it is in the run's spool */
    uint64_t offset;
    size_t length;
    uint64_t first_row;
} pfw_page_place;

/* Rows in order. */
typedef struct {
    PFW_ARRAY(pfw_page_place) pages;
    pfw_buffer fences; /* for each page, the keys of its first row */
    pfw_spool spool;
    uint64_t row_count;
    unsigned level; /* how often its rows have been merged */
} pfw_sorted_run;

/* What the parts of one sort share. */
typedef struct {
    const pfw_execution *execution;
    pfw_sort_layout layout;
    uint64_t limit;
    size_t buffer_bytes;           /* a buffer is full at this size */
    pfw_sort_buffer *idle_buffers; /* under the layout's lock */
} pfw_sort_shared;

/* An empty buffer, or NULL. Used ones are kept, since fresh memory is slow. Safe on any thread. */
pfw_sort_buffer *pfw_sort_take_buffer(pfw_sort_shared *shared);

/* Accepts NULL. */
void pfw_sort_return_buffer(pfw_sort_shared *shared, pfw_sort_buffer *buffer);

/* The rows to sort at once. Few fit the cache; but a merge visits every run for each buffer that it
 * fills, so buffers grow with the number of runs. */
size_t pfw_sort_buffer_row_limit(size_t run_count);

enum {
    PFW_SORT_BATCH_ROWS = 4096
};

typedef struct {
    /* Rows that tie come in the order of their runs. */
    pfw_sorted_run *const *runs;
    size_t run_count;
    pfw_sort_buffer **unsorted; /* if not NULL, the only rows; the merge may take the buffer */
    unsigned threads;
    bool copies_lasting_texts;
    /* Task N has the batch that starts at row N * PFW_SORT_BATCH_ROWS, and may change it. */
    pfw_status (*take)(void *context, const pfw_task *task, pfw_sort_buffer *batch,
                       pfw_error *error);
    void *context;
} pfw_merging;

/* Stops at the sort's limit. PFW_END from take ends it with PFW_OK. */
PFW_MUST_USE pfw_status pfw_sort_merge(pfw_sort_shared *shared, const pfw_merging *merging,
                                       pfw_error *error);

#endif
