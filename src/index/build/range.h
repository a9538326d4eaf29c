/* One range of a trace (gzip/chunker.h) while it is being indexed. It makes extents of its own.
 *
 * Several workers may share it: each in turn inflates a chunk, parses and encodes that on its own,
 * and adds it to the extent in order. A speculative range starts at a guessed bookmark, has one
 * worker, and keeps or reports nothing until it is confirmed. */
#ifndef PFW_INDEX_BUILD_RANGE_H
#define PFW_INDEX_BUILD_RANGE_H

#include "index/build/extent_writer.h"
#include "index/build/trace_state.h"
#include "trace/parser.h"

/* Inflating a range is serial, and about a third of the work, so more would only wait. */
enum {
    PFW_MOST_RANGE_WORKERS = 4
};

/* What one worker reuses from chunk to chunk. */
typedef struct {
    pfw_parser *parser;
    pfw_chunk chunk;
    pfw_parsed parsed;
    pfw_hashed_chunk hashed;
    pfw_encoder encoder;
    pfw_buffer bookmark;
    pfw_extent_writer spare_writer; /* empty but for its memory, for the next small trace */
} pfw_build_scratch;

void pfw_build_scratch_free(pfw_build_scratch *scratch);

typedef struct pfw_range pfw_range;

/* Starts at the guess, or if that is empty, at the trace's bookmark. Reads nothing yet. NULL if
 * memory is short. */
pfw_range *pfw_range_open(pfw_trace_state *trace, pfw_bytes guess);
void pfw_range_close(pfw_range *range, pfw_build_scratch *scratch);

typedef struct {
    uint64_t stored_bytes;   /* that it covered */
    bool needs_confirmation; /* before another step, or pfw_range_end */
    bool is_last;            /* this worker must end the range */
} pfw_range_step_result;

/* Indexes the next chunk. PFW_END if none is left for this worker, which is also how a speculative
 * range reports a file that it cannot read. */
PFW_MUST_USE pfw_status pfw_range_step(pfw_range *range, pfw_build_scratch *scratch,
                                       pfw_range_step_result *result, pfw_error *error);

/* For a speculative range that has taken a step, once the range before it has ended. PFW_END if it
 * assumed wrongly. */
PFW_MUST_USE pfw_status pfw_range_confirm(pfw_range *range, pfw_error *error);

/* Moves the trace's bookmark to the range's end, and gives the offset of its access point:
 * UINT64_MAX if no range follows. The next range may go on while the last extent is then kept. */
PFW_MUST_USE pfw_status pfw_range_end(pfw_range *range, pfw_build_scratch *scratch,
                                      uint64_t *next_offset, pfw_error *error);
PFW_MUST_USE pfw_status pfw_range_keep_extent(pfw_range *range, pfw_build_scratch *scratch,
                                              pfw_error *error);

#endif
