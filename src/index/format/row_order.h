/* Where a chunk's rows stand in the trace: the series of each in recorded order, and their lines.
 * Only lines, addresses and ordered answers need this. */
#ifndef PFW_INDEX_FORMAT_ROW_ORDER_H
#define PFW_INDEX_FORMAT_ROW_ORDER_H

#include "index/format/codec.h"
#include "index/format/column.h"
#include "trace/parsed.h"

/* A series stands for its place in the chunk's summary. */
void pfw_row_order_put(const pfw_integer_kernels *kernels, pfw_codec *codec, pfw_buffer *out,
                       const pfw_parsed *parsed, pfw_buffer *scratch);

typedef struct {
    size_t series_count;
    const uint32_t *first_of_series; /* where each begins in row_of, and then the number of rows */
    const unsigned char *planes;     /* each row's series, a byte at a time */
    pfw_bytes marks;                 /* as stored */
    uint32_t
        *row_of; /* once it is needed: for each series in turn, its rows' places in the chunk */
} pfw_row_order;

/* The readers return PFW_DAMAGED or PFW_NO_MEMORY, and leave the message to the caller. */

/* Takes the order's first two members, and sets the next two. marks points into the bytes. */
PFW_MUST_USE pfw_status pfw_row_order_get(const pfw_column_decoder *decoder, pfw_codec *codec,
                                          pfw_bytes bytes, pfw_buffer *scratch,
                                          pfw_row_order *order);

/* The places in the chunk of some rows of a series, which ascend. selected is NULL for all. */
PFW_MUST_USE pfw_status pfw_row_order_places(pfw_row_order *order, size_t series,
                                             const uint32_t *selected, size_t count,
                                             pfw_arena *storage, pfw_arena *scratch,
                                             const uint32_t **places);

/* Gives each row its line in the chunk and its start there, as in pfw_mark. */
PFW_MUST_USE pfw_status pfw_row_order_lines(const pfw_column_decoder *decoder,
                                            const pfw_row_order *order, uint32_t **lines,
                                            uint32_t **starts);

#endif
