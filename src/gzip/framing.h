/* The header and the trailer of a gzip member (RFC 1952). */
#ifndef PFW_GZIP_FRAMING_H
#define PFW_GZIP_FRAMING_H

#include "gzip/source.h"

#define PFW_GZIP_MAGIC "\x1f\x8b\x08"

enum {
    PFW_MAGIC_BYTES = 3,
    PFW_FIXED_HEADER_BYTES = 10,
    PFW_MAX_HEADER_BYTES = 256 << 10, /* with its extra field, name and comment */
    PFW_TRAILER_BYTES = 8,
    PFW_MAX_DEFLATE_RATIO = 1032, /* 258 bytes from two bits */
};

typedef enum {
    PFW_HEADER_WHOLE,
    PFW_HEADER_BAD_CRC, /* whole too */
    PFW_HEADER_SHORT,   /* right as far as it goes */
    PFW_HEADER_INVALID,
} pfw_header;

/* Reads the header at offset from the bytes before limit. If it is whole, *body is its end. */
pfw_header pfw_header_read(pfw_source *source, uint64_t offset, uint64_t limit, uint64_t *body);

/* Whether the fields that a reader ignores hold what writers put there, as far as bytes goes. */
bool pfw_header_is_usual(pfw_bytes bytes);

/* How many of the 8 bytes at offset, from the first on, are those of this trailer. */
size_t pfw_trailer_match(pfw_source *source, uint64_t offset, uint32_t crc, uint32_t member_text);

/* The text length that a trailer ending at end would state; 0 if the file has no such bytes. */
uint32_t pfw_trailer_length(pfw_source *source, uint64_t end);

/* Whether the file is gzip, though a hole may come first, or its first bytes be cut or damaged. */
bool pfw_source_is_gzip(pfw_source *source);

#endif
