/* A row group whose chunks are pruned, and the batches that are left of it. */
#ifndef PFW_SCAN_OPEN_GROUP_H
#define PFW_SCAN_OPEN_GROUP_H

#include "scan/pruner.h"

/* A chunk or a row group whose rows may be needed. */
typedef struct {
    pfw_extent_view *view;
    pfw_node node;        /* without its bloom; with a summary if it is pruned again */
    uint64_t first_chunk; /* in the run's order */
    int64_t priority;
    pfw_remainder remainder;
    uint64_t rows;  /* at most */
    pfw_piece list; /* if it has bytes, the node's summary is still there, from this offset */
    size_t summary_offset;
} pfw_node_task;

typedef struct {
    int64_t key;
    size_t chunk;
    pfw_open_series *series;
    size_t chunks_ahead; /* to the last of the batches of this series that come next */
} pfw_group_batch;

/* It lasts as long as the worker's storage. */
typedef struct {
    pfw_open_chunk chunks[PFW_GROUP_CHUNKS];
    pfw_pruned pruned[PFW_GROUP_CHUNKS];
    size_t chunk_count;
    /* In order of priority, if there is one. Otherwise a series at a time, so that each of its
     * columns is one read. */
    pfw_group_batch *batches;
    size_t batch_count;
} pfw_open_group;

PFW_MUST_USE pfw_status pfw_group_open(pfw_worker *worker, const pfw_node_task *task,
                                       pfw_open_group *group, pfw_error *error);

/* Runs the filter, and closes the series that have no selected event. None may be aggregated. Only
 * chunks and pruned are of use afterwards. */
PFW_MUST_USE pfw_status pfw_group_close_empty(pfw_worker *worker, pfw_open_group *group,
                                              pfw_error *error);

#endif
