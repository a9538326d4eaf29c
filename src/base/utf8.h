/* Telling UTF-8 from other bytes. */
#ifndef PFW_BASE_UTF8_H
#define PFW_BASE_UTF8_H

#include "pfw/common.h"

#define PFW_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    PFW_UTF8_MAX_BYTES = 4,
    PFW_REPLACEMENT_CHARACTER = 0xfffd
};

static inline bool pfw_is_surrogate(uint32_t code_point)
{
    return code_point >= 0xd800 && code_point < 0xe000;
}

/* The length of the well-formed character that starts the text, and its code point; 0 if none. */
size_t pfw_utf8_decode(pfw_bytes text, uint32_t *code_point);

/* Writes a code point that is no surrogate, and returns its length. */
size_t pfw_utf8_encode(uint32_t code_point, char bytes[PFW_UTF8_MAX_BYTES]);

bool pfw_utf8_is_valid(pfw_bytes text);

/* The text after the mark that it starts with, if any. */
pfw_bytes pfw_without_byte_order_mark(pfw_bytes text);

#endif
