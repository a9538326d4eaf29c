/* Writes one segment, for src/store alone. One thread at a time. */
#ifndef PFW_STORE_SEGMENT_WRITER_H
#define PFW_STORE_SEGMENT_WRITER_H

#include "store/segment_file.h"

/* Idle when zeroed. */
typedef struct {
    pfw_segment
        *segment; /* the caller's; its descriptor is an empty file unless it is for scratch */
    uint64_t *memory_left; /* for scratch; the rest goes to a temporary file */
    pfw_buffer pending;
} pfw_segment_writer;

PFW_MUST_USE pfw_status pfw_segment_writer_add(pfw_segment_writer *writer, pfw_bytes bytes,
                                               pfw_error *error);

/* Makes the segment readable. */
PFW_MUST_USE pfw_status pfw_segment_writer_finish(pfw_segment_writer *writer, pfw_error *error);

/* Makes it idle, finished or not. */
void pfw_segment_writer_stop(pfw_segment_writer *writer);

/* Says why a write failed, from errno. */
#define pfw_fail_write(error, segment)                                                             \
    pfw_fail_errno(error, "cannot write in %s", (segment)->folder_path)

#endif
