/* Merges lines that come in order within each of many queues. A long queue waits in a file without
 * a name, so memory does not depend on how far apart the queues are. One thread at a time. */
#ifndef PFW_PARAVER_REORDER_H
#define PFW_PARAVER_REORDER_H

#include "base/buffer.h"

/* Comes before each line. Lines are ordered by time, and then by their number in the input. */
typedef struct {
    uint64_t time;
    uint64_t line_number;
    uint32_t queue;
    uint32_t length; /* with the newline */
} pfw_prv_entry_header;

typedef struct pfw_prv_reorder pfw_prv_reorder;

/* The file, if one is needed, is made beside this path. NULL if memory is short. */
pfw_prv_reorder *pfw_prv_reorder_open(size_t queue_count, const char *beside);
void pfw_prv_reorder_close(pfw_prv_reorder *reorder);

/* Adds entry headers, each followed by its line. PFW_BAD_INPUT if one is early in its queue. */
PFW_MUST_USE pfw_status pfw_prv_reorder_add(pfw_prv_reorder *reorder, pfw_bytes entries,
                                            pfw_error *error);

/* Moves lines with times up to latest to out, until it holds about most_bytes. */
PFW_MUST_USE pfw_status pfw_prv_reorder_drain(pfw_prv_reorder *reorder, uint64_t latest,
                                              size_t most_bytes, pfw_buffer *out, pfw_error *error);

#endif
