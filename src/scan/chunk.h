/* A chunk whose rows are being read. What its series share is read when first needed, and lasts for
 * the worker's task. */
#ifndef PFW_SCAN_CHUNK_H
#define PFW_SCAN_CHUNK_H

#include "index/format/row_order.h"
#include "scan/worker.h"

typedef struct {
    pfw_extent_view *view;
    pfw_node node;
    uint64_t number; /* in the run's order */

    pfw_integers file_cells; /* by the chunk's own number for a file */
    pfw_row_order order;
    uint32_t *lines; /* by row; likewise starts, as in pfw_mark */
    uint32_t *starts;
} pfw_open_chunk;

/* Sets chunk->order. */
PFW_MUST_USE pfw_status pfw_chunk_read_order(pfw_worker *worker, pfw_open_chunk *chunk,
                                             pfw_error *error);

/* Some rows of a chunk, which ascend. What is read of them lies in the worker's scratch. */
typedef struct {
    pfw_worker *worker;
    pfw_open_chunk *chunk;
    const uint32_t *rows;
    size_t count;
} pfw_chunk_rows;

/* An argument's values from the trace, as pfw_worker_cell gives them. */
PFW_MUST_USE pfw_status pfw_chunk_argument(const pfw_chunk_rows *set, pfw_bytes key,
                                           pfw_vector *vector, pfw_error *error);

/* The methods of a batch whose rows are all in one chunk. */
typedef struct {
    pfw_batch_methods base; /* with the two functions below */
    pfw_status (*list_rows)(pfw_batch *batch, pfw_chunk_rows *set, pfw_error *error);
} pfw_chunk_batch_methods;

PFW_MUST_USE pfw_status pfw_chunk_batch_lines(pfw_batch *batch, const pfw_bytes **lines,
                                              pfw_error *error);
PFW_MUST_USE pfw_status pfw_chunk_batch_addresses(pfw_batch *batch, const uint64_t **addresses,
                                                  pfw_error *error);

#endif
