/* What one thread of a scan keeps from task to task. Empty when zeroed, but for the first two. */
#ifndef PFW_SCAN_WORKER_H
#define PFW_SCAN_WORKER_H

#include "index/format/column.h"
#include "scan/chunk_text.h"
#include "scan/truth_bounds.h"

/* The bytes that were last read for one use, and so perhaps those of the next piece too. */
typedef struct {
    const pfw_extent *extent;
    uint64_t offset;
    pfw_buffer bytes;
} pfw_read_ahead;

typedef struct {
    const pfw_scan_context *context;
    const pfw_task *task; /* the current one */
    pfw_query_stats stats;
    pfw_memo memo;
    pfw_codec codec;
    pfw_buffer bytes; /* for a moment's use */

    pfw_arena storage;       /* cleared for each task */
    pfw_read_ahead children; /* of the current row group */
    size_t chunks_ahead;     /* how far on in that the current series will be read next */
    PFW_ARRAY(pfw_read_ahead) reads;
    pfw_chunk_text text;

    /* Cleared after each batch. */
    pfw_arena scratch;
    pfw_dictionary own_texts; /* those that no dictionary of the index holds */
    pfw_text_list own_list;
} pfw_worker;

void pfw_worker_free(pfw_worker *worker);

/* Starts a task. */
PFW_MUST_USE pfw_status pfw_worker_begin(pfw_worker *worker, const pfw_task *task,
                                         pfw_error *error);

/* As pfw_piece_read, and counted. */
PFW_MUST_USE pfw_status pfw_worker_read(pfw_worker *worker, const pfw_extent *extent,
                                        pfw_piece piece, pfw_buffer *into, pfw_error *error);

/* Reads a list of nodes into children, unless it is there. */
PFW_MUST_USE pfw_status pfw_worker_read_children(pfw_worker *worker, const pfw_extent *extent,
                                                 pfw_piece list, pfw_error *error);

/* A column's stored values, checked, until they are next read. column is its place among the
 * scan's, and matters only for an argument. */
PFW_MUST_USE pfw_status pfw_worker_read_values(pfw_worker *worker, const pfw_extent *extent,
                                               const pfw_column_summary *stored, size_t column,
                                               pfw_bytes *bytes, pfw_error *error);

/* The same column's map, in storage. Each of its numbers is below limit. */
PFW_MUST_USE pfw_status pfw_worker_read_map(pfw_worker *worker, const pfw_extent *extent,
                                            const pfw_column_summary *stored, size_t column,
                                            size_t limit, pfw_arena *storage, pfw_integers *map,
                                            pfw_error *error);

/* The cell of own_list for an argument's value, or the value itself if it is an integer. A missing
 * one has NULL data. */
PFW_MUST_USE pfw_status pfw_worker_cell(pfw_worker *worker, pfw_bytes text, pfw_cell *cell,
                                        pfw_error *error);

void pfw_worker_end_batch(pfw_worker *worker);

/* Hands a batch to the consumer, unless it is empty and that takes none such. It then ends. */
PFW_MUST_USE pfw_status pfw_worker_deliver(pfw_worker *worker, pfw_batch *batch, pfw_error *error);

#endif
