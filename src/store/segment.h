/* A segment is an immutable file of bytes. The layers above put checksums on what they keep in
 * it. */
#ifndef PFW_STORE_SEGMENT_H
#define PFW_STORE_SEGMENT_H

#include "base/error.h"

typedef struct pfw_segment pfw_segment;

/* Safe on any thread. A range that the segment lacks or cannot read is PFW_DAMAGED. */
PFW_MUST_USE pfw_status pfw_segment_read(const pfw_segment *segment, uint64_t position,
                                         size_t length, void *into, pfw_error *error);

uint64_t pfw_segment_length(const pfw_segment *segment);

/* What it takes on a disk: nothing for a scratch segment. */
uint64_t pfw_segment_file_bytes(const pfw_segment *segment);

/* For messages. */
const char *pfw_segment_path(const pfw_segment *segment);

#define pfw_fail_segment(error, segment, cause)                                                    \
    pfw_fail(error, PFW_DAMAGED, "%s is damaged: %s", pfw_segment_path(segment), cause)

#endif
