/* A segment is an immutable stream of bytes. The layers above put checksums on what they keep in
 * it. */
#ifndef PFW_STORE_SEGMENT_H
#define PFW_STORE_SEGMENT_H

#include "pfw/common.h"

typedef struct pfw_segment pfw_segment;

/* Safe on any thread. A range that the segment lacks or cannot read is PFW_DAMAGED. */
PFW_MUST_USE pfw_status pfw_segment_read(const pfw_segment *segment, uint64_t position,
                                         size_t length, void *into, pfw_error *error);

/* Of the stream. */
uint64_t pfw_segment_length(const pfw_segment *segment);

/* What it takes on a disk: nothing for a scratch segment. */
uint64_t pfw_segment_file_bytes(const pfw_segment *segment);

/* The most that a segment should hold. It is mapped whole while it is written, and for a moment
 * when it is opened, so this is a share of ulimit -v; UINT64_MAX without one. */
uint64_t pfw_segment_most_bytes(void);

/* For messages. */
const char *pfw_segment_path(const pfw_segment *segment);

#endif
