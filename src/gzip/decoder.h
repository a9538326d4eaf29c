/* Walks the deflate blocks of one member, and knows at all times the access point at which the
 * present block began. Failures are recorded in the source. */
#ifndef PFW_GZIP_DECODER_H
#define PFW_GZIP_DECODER_H

#include "gzip/inflater.h"
#include "gzip/source.h"

/* The values of pfw_place.kind. */
typedef enum {
    PFW_POINT_PLAIN,
    PFW_POINT_MEMBER, /* a member's header, or zeros before one */
    PFW_POINT_BLOCK,
    PFW_POINT_KINDS
} pfw_point_kind;

/* All that is needed to start reading somewhere. The owner frees window. */
typedef struct {
    pfw_point_kind kind;
    uint64_t offset;
    unsigned bit;
    uint32_t crc;         /* of the member's text before here */
    uint32_t member_text; /* its length, modulo 2^32 as in the trailer */
    pfw_buffer window;    /* its end */
} pfw_point;

/* False if memory is short. */
bool pfw_point_copy(pfw_point *to, const pfw_point *from);

typedef enum {
    PFW_DECODED_TEXT,    /* some, and there may be more */
    PFW_DECODED_BLOCK,   /* none: another block begins */
    PFW_DECODED_END,     /* none: the trailer is at offset */
    PFW_DECODED_STARVED, /* none: it needs bytes from the limit on */
    PFW_DECODED_BROKEN,  /* none, and there never will be */
} pfw_decoded;

/* Zeroed, it uses zlib alone. Opening fast makes it use that until something goes wrong. */
typedef struct {
    pfw_inflater fast;
    bool skips_crc;

    pfw_point block;
    uint64_t block_text; /* made since then */
    uint64_t offset;     /* of the next byte to consume */
    uint64_t reach;      /* all the text made so far follows from the bytes before this */
    uint32_t crc;

    pfw_inflater reference;
    pfw_inflater *inflater; /* of this block */
    pfw_inflate_result state;
    bool is_started;
    bool is_final;
    unsigned next_bit;
    uint64_t repeated_text; /* to drop, as it was made before the block was started again */
    pfw_buffer history;
} pfw_decoder;

void pfw_decoder_free(pfw_decoder *decoder);

/* Turns to a block. */
void pfw_decoder_seek(pfw_decoder *decoder, pfw_source *source, const pfw_point *point);

/* Makes up to room bytes of text, all from one block, from the stored bytes before limit. If out is
 * NULL they are dropped. room is above 0. */
pfw_decoded pfw_decoder_read(pfw_decoder *decoder, pfw_source *source, uint64_t limit, char *out,
                             size_t room, size_t *made);

/* For a decoder that has starved and will get no more. ISA-L holds back the last symbols, so this
 * turns to zlib; true if it is worth reading again. */
bool pfw_decoder_drain(pfw_decoder *decoder);

static inline uint32_t pfw_decoder_member_text(const pfw_decoder *decoder)
{
    return (uint32_t)(decoder->block.member_text + decoder->block_text);
}

#endif
