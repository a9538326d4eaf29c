/* What a growing index knows of a trace from one poll to the next. */
#ifndef PFW_INDEX_REFRESH_TAIL_H
#define PFW_INDEX_REFRESH_TAIL_H

#include "index/format/record.h"

typedef struct pfw_tail {
    int64_t changed_ns;     /* by the monotonic clock */
    uint64_t checked_bytes; /* those before have been read twice, and have no hole to wait for */
    bool has_hole;          /* in the later ones */
    bool is_suspect;        /* some old bytes have changed, whatever its stamp says */
    bool must_restart;      /* none of its extents can be kept */
    size_t kept_extents;    /* by the current poll */

    /* A follower's. No extent is merged with one on the other side of the given chunks. */
    uint64_t given_chunks;
    size_t spent_extents; /* the first ones, whose files no scan needs any more */
    int64_t held_ns;      /* when it began to wait for a name, or 0 */
    unsigned unawaited;   /* a bit for each kind of name that did not come in time */
} pfw_tail;

static inline uint64_t pfw_record_chunks(const pfw_trace_record *record, size_t extent_count)
{
    uint64_t chunks = 0;

    for (size_t at = 0; at < extent_count; at++)
        chunks += record->extents[at].chunks;
    return chunks;
}

#endif
