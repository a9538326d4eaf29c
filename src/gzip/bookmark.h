/* Where a later chunker goes on: an access point, and how much to read again from it. */
#ifndef PFW_GZIP_BOOKMARK_H
#define PFW_GZIP_BOOKMARK_H

#include "gzip/stream.h"
#include "gzip/window.h"

/* The text to read again and drop. A longer file may show that a break was none, or lay elsewhere.
 */
typedef struct {
    uint64_t text;
    uint64_t breaks;
    uint64_t breaks_hash;
} pfw_replay;

/* The owner frees point.window. */
typedef struct {
    pfw_point point;
    pfw_faults faults; /* before the point */
    pfw_replay replay;
    uint64_t stretch_end;
} pfw_bookmark;

/* Adds the break that the stream has just reported. */
void pfw_replay_add_break(pfw_replay *replay, const pfw_stream *stream);

PFW_MUST_USE pfw_status pfw_bookmark_put(pfw_buffer *out, const pfw_bookmark *bookmark,
                                         pfw_error *error);
PFW_MUST_USE pfw_status pfw_bookmark_get(pfw_bytes bytes, const pfw_source *source,
                                         pfw_bookmark *bookmark, pfw_error *error);

/* PFW_END unless the guess, which has no faults, is otherwise the actual bookmark. */
PFW_MUST_USE pfw_status pfw_bookmark_match(pfw_bytes guess, pfw_bytes actual,
                                           const pfw_source *source, pfw_faults *actual_faults,
                                           pfw_error *error);

/* Takes the stream to the end of the bookmark's replay. PFW_DAMAGED if it no longer runs so. */
PFW_MUST_USE pfw_status pfw_bookmark_follow(const pfw_bookmark *bookmark, pfw_stream *stream,
                                            pfw_error *error);

#endif
