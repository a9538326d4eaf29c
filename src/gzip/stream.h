/* A file's text from any access point on, plain or gzip, with checksums verified, and cuts and
 * damage told apart and passed over. Failures are recorded in the source. */
#ifndef PFW_GZIP_STREAM_H
#define PFW_GZIP_STREAM_H

#include "gzip/lookahead.h"

typedef enum {
    PFW_DAMAGE_NONE,
    PFW_DAMAGE_HEADER,
    PFW_DAMAGE_DATA,
    PFW_DAMAGE_CHECKSUM,
    PFW_DAMAGE_LONG_LINE,
    PFW_DAMAGE_KINDS
} pfw_damage;

/* NULL for none. */
const char *pfw_damage_phrase(pfw_damage damage);

typedef struct {
    uint64_t cut_members;
    uint64_t damaged_places;
    uint64_t first_damage_offset;
    pfw_damage first_damage;
} pfw_faults;

/* Adds those of an earlier part of the file. */
void pfw_faults_prepend(pfw_faults *faults, const pfw_faults *earlier);

typedef enum {
    PFW_STREAM_TEXT,  /* some, all of it after the present access point; the others give none */
    PFW_STREAM_POINT, /* a new access point */
    PFW_STREAM_BREAK, /* the same, after a cut or damage: what comes does not continue the text */
    PFW_STREAM_END,
} pfw_stream_event;

/* The owner zeroes it and resets source. It must not move afterwards. */
typedef struct {
    pfw_source source;
    pfw_faults faults;
    pfw_decoder decoder;
    pfw_lookahead ahead;
    pfw_point outside; /* the present access point, while not in a member's blocks */
    bool is_in_member;
    uint64_t member_offset; /* of the last header that was read; 0 before any */
    uint64_t point_text;    /* read since the present access point */
} pfw_stream;

void pfw_stream_free(pfw_stream *stream);
PFW_MUST_USE pfw_status pfw_stream_seek(pfw_stream *stream, const pfw_point *point,
                                        pfw_error *error);

/* Reads up to room bytes, which is above 0. If out is NULL they are dropped. */
pfw_stream_event pfw_stream_read(pfw_stream *stream, char *out, size_t room, size_t *made);

/* The latest access point. */
const pfw_point *pfw_stream_point(const pfw_stream *stream);

/* All the text so far follows from the stored bytes before this offset. */
uint64_t pfw_stream_reach(const pfw_stream *stream);

void pfw_stream_note_damage(pfw_stream *stream, pfw_damage damage, uint64_t offset);

#endif
