/* Finds where a member that was cut stops, before the decoder runs on into whatever follows and
 * makes false text of it.
 *
 * A boundary is an offset that the decoder may not pass unasked: gzip's magic, zeros that lead to
 * it, or just the end of what has been looked at. A whole member ends before its boundary, so in a
 * sound file all this costs one memchr over the stored bytes. */
#ifndef PFW_GZIP_LOOKAHEAD_H
#define PFW_GZIP_LOOKAHEAD_H

#include "gzip/decoder.h"

/* The owner sets source, and frees probe. */
typedef struct {
    pfw_source *source;
    pfw_decoder probe;

    uint64_t boundary;
    bool is_stop;         /* the member's bytes end at the boundary */
    uint64_t next_member; /* then, the one that follows, or the end of the file */
    bool is_provisional;  /* some decision so far might be another if the file were longer */
} pfw_lookahead;

/* Puts the boundary at the first place for one from offset on. */
void pfw_lookahead_start(pfw_lookahead *ahead, uint64_t offset);

/* Either sets is_stop or moves the boundary on. block is where the member has got to: if it can be
 * read from there to a matching trailer, what looked like its end is a part of it. */
void pfw_lookahead_advance(pfw_lookahead *ahead, const pfw_point *block);

/* For a member that is given up: moves the boundary on until it is a stop. */
void pfw_lookahead_find_stop(pfw_lookahead *ahead);

/* The first offset from begin up to end where a member seems to start, or else end. */
uint64_t pfw_lookahead_find_member(pfw_lookahead *ahead, uint64_t begin, uint64_t end);

#endif
