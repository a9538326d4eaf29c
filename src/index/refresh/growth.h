/* Keeps an open index up to date while its traces are being written. New bytes become new extents
 * in scratch, so nothing is stored and no other process can change what has been read. */
#ifndef PFW_INDEX_REFRESH_GROWTH_H
#define PFW_INDEX_REFRESH_GROWTH_H

#include "index/refresh/index.h"

/* What is known of a trace from one poll to the next. */
typedef struct pfw_tail {
    int64_t changed_ns;     /* by the monotonic clock */
    uint64_t checked_bytes; /* those before have been read twice, and have no hole to wait for */
    bool has_hole;          /* in the later ones */
    bool is_suspect;        /* some old bytes have changed, whatever its stamp says */
    bool must_restart;      /* none of its extents can be kept */
    size_t kept_extents;    /* by the poll in hand */

    /* A follower's. No extent is merged with one on the other side of the given chunks. */
    uint64_t given_chunks;
    size_t spent_extents; /* the first ones, whose files no scan needs any more */
    int64_t held_ns;      /* when it began to wait for a name, or 0 */
    unsigned unawaited;   /* a bit for each kind of name that did not come in time */
} pfw_tail;

/* Told before any extent goes, while the index is still the old one. kept_extents is set. */
typedef struct pfw_growth_reader {
    pfw_status (*before_loss)(void *context, pfw_error *error);
    void *context;
} pfw_growth_reader;

/* Sets index->tails afresh. With a reader, which must last until
 * it is replaced, the index no longer recovers, since that would move the chunks. So it is first
 * checked: PFW_DAMAGED asks to recover and to call again. */
PFW_MUST_USE pfw_status pfw_index_start_growth(pfw_index *index, const pfw_growth_reader *reader,
                                               pfw_error *error);

/* Polls the traces. The origin stays once there is one. After a change, earlier traces, extents and
 * tails are no longer valid. */
PFW_MUST_USE pfw_status pfw_index_grow(pfw_index *index, bool *has_changed, pfw_error *error);

static inline uint64_t pfw_record_chunks(const pfw_trace_record *record, size_t extent_count)
{
    uint64_t chunks = 0;

    for (size_t at = 0; at < extent_count; at++)
        chunks += record->extents[at].chunks;
    return chunks;
}

#endif
