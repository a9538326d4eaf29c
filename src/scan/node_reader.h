/* Reads the open series of a chunk or a row group, and hands their events to the consumer. */
#ifndef PFW_SCAN_NODE_READER_H
#define PFW_SCAN_NODE_READER_H

#include "scan/open_group.h"

PFW_MUST_USE pfw_status pfw_read_node(pfw_worker *worker, const pfw_node_task *task,
                                      pfw_error *error);

/* For a chunk that has just been pruned. */
PFW_MUST_USE pfw_status pfw_read_chunk(pfw_worker *worker, pfw_open_chunk *chunk,
                                       const pfw_pruned *pruned, pfw_error *error);

#endif
