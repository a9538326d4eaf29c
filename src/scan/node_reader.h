/* Reads the open series of a chunk or a row group, and hands their events to the consumer. */
#ifndef PFW_SCAN_NODE_READER_H
#define PFW_SCAN_NODE_READER_H

#include "scan/pruner.h"

typedef struct {
    pfw_extent_view *view;
    pfw_node node;        /* without its bloom; only a chunk keeps its summary */
    uint64_t first_chunk; /* in the run's order */
    int64_t priority;
    pfw_remainder remainder;
    uint64_t rows; /* at most */
} pfw_node_task;

PFW_MUST_USE pfw_status pfw_read_node(pfw_worker *worker, const pfw_node_task *task,
                                      pfw_error *error);

/* For a chunk that has just been pruned. */
PFW_MUST_USE pfw_status pfw_read_chunk(pfw_worker *worker, pfw_open_chunk *chunk,
                                       const pfw_pruned *pruned, pfw_error *error);

#endif
