/* Writes one segment, for src/store alone. One thread at a time. */
#ifndef PFW_STORE_SEGMENT_WRITER_H
#define PFW_STORE_SEGMENT_WRITER_H

#include "store/segment_file.h"

/* Idle when zeroed. */
typedef struct {
    pfw_segment *segment; /* the caller's */
    MDB_env *environment; /* NULL for scratch */
    uint64_t memory_left; /* for scratch slabs; the rest go to a temporary file */
    uint64_t slab_count;
    pfw_buffer slab;
} pfw_segment_writer;

/* Starts on a new segment, whose descriptor is an empty file unless it is for scratch. */
PFW_MUST_USE pfw_status pfw_segment_writer_start(pfw_segment_writer *writer, pfw_segment *segment,
                                                 pfw_error *error);

PFW_MUST_USE pfw_status pfw_segment_writer_add(pfw_segment_writer *writer, pfw_bytes bytes,
                                               pfw_error *error);

/* Completes the segment's label, and makes it readable. */
PFW_MUST_USE pfw_status pfw_segment_writer_finish(pfw_segment_writer *writer, pfw_error *error);

/* Makes it idle, finished or not. */
void pfw_segment_writer_stop(pfw_segment_writer *writer);

#endif
