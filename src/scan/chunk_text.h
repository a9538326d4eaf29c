/* Reads the records of a chunk from its trace, inflating no further than the last that is wanted.
 */
#ifndef PFW_SCAN_CHUNK_TEXT_H
#define PFW_SCAN_CHUNK_TEXT_H

#include "base/json.h"
#include "gzip/fetcher.h"
#include "scan/extent_view.h"
#include "trace/kernels.h"

/* One for each thread. Empty when zeroed. */
typedef struct {
    const pfw_kernels *kernels;
    pfw_fetcher *fetcher;
    pfw_buffer window;
    pfw_buffer path;
    size_t open_trace; /* 1 more than the trace that descriptor reads; 0 for none */
    int descriptor;
    pfw_json json;
    pfw_buffer unescaped;

    /* Of the current chunk. */
    uint64_t chunk; /* 1 more than its number; 0 for none */
    const pfw_extent *extent;
    pfw_node node;
    PFW_ARRAY(uint32_t) line_ends;
    pfw_bytes text; /* as far as it is inflated */
} pfw_chunk_text;

void pfw_chunk_text_free(pfw_chunk_text *reader);

/* Goes to the chunk with this number, and makes so many of its lines ready. */
PFW_MUST_USE pfw_status pfw_chunk_text_load(pfw_chunk_text *reader, const pfw_extent_view *view,
                                            const pfw_node *node, uint64_t number, size_t lines,
                                            pfw_query_stats *stats, pfw_error *error);

/* The record on a line that is ready, as valid JSON. start is as in pfw_mark. It lasts as long as
 * both storage and the chunk. */
PFW_MUST_USE pfw_status pfw_chunk_text_record(pfw_chunk_text *reader, uint32_t line, uint32_t start,
                                              pfw_arena *storage, pfw_bytes *record,
                                              pfw_error *error);

/* An argument of a record, with NULL data if it is missing. It lasts until the next call. */
PFW_MUST_USE pfw_status pfw_chunk_text_argument(pfw_chunk_text *reader, uint32_t line,
                                                uint32_t start, pfw_bytes key, pfw_bytes *text,
                                                pfw_error *error);

#endif
