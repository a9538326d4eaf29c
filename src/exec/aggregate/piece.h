/* Groups as bytes, for partitions and for peers. A piece has the keys of some groups, and then any
 * of their states and values. Loading merges, so pieces can come in any order. */
#ifndef PFW_EXEC_AGGREGATE_PIECE_H
#define PFW_EXEC_AGGREGATE_PIECE_H

#include "exec/aggregate/estimates.h"
#include "exec/aggregate/table.h"

/* Start with the first four members; free out at the end. */
typedef struct {
    const pfw_group_table *table; /* flushed */
    /* Lasting texts are written too, so only a layout that keeps none can load the pieces. */
    bool is_portable;
    pfw_state_writer *write;
    void *context;
    pfw_buffer out;
} pfw_piece_writer;

/* groups is NULL for the first count. */
PFW_MUST_USE pfw_status pfw_piece_write_groups(pfw_piece_writer *writer, const uint32_t *groups,
                                               size_t count, pfw_error *error);
PFW_MUST_USE pfw_status pfw_piece_write_estimates(pfw_piece_writer *writer, pfw_estimates estimates,
                                                  pfw_error *error);

/* Clears scratch. */
PFW_MUST_USE pfw_status pfw_piece_load(pfw_bytes piece, pfw_group_table *table,
                                       pfw_estimates *estimates, pfw_arena *scratch,
                                       pfw_error *error);

#endif
