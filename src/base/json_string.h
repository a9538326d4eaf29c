/* The inside of a JSON string, for the scanner and the writers behind json.h. */
#ifndef PFW_BASE_JSON_STRING_H
#define PFW_BASE_JSON_STRING_H

#include "base/bytes.h"

/* The first byte from at that is a quote, a backslash or not printable ASCII; else end. */
static inline const char *pfw_json_skip_plain(const char *at, const char *end)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);

    for (; end - at >= 8; at += 8) {
        uint64_t word = pfw_load_u64(at);
        /* A borrow or a carry spoils only bytes after a real find, so the first mark is exact. */
        uint64_t marks = ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) |
                         (word - ones * ' ') | (word + ones) | word;

        marks &= ones * 0x80;
        if (marks)
            return at + __builtin_ctzll(marks) / 8;
    }
    while (at < end && *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\')
        at++;
    return at;
}

typedef struct {
    uint32_t code_point;
    uint8_t length;
    bool is_strict;
} pfw_json_escape;

/* Reads the escape whose backslash starts the text. Of an unknown one it takes the backslash only,
 * as itself; a lone surrogate stands for U+FFFD. Neither is strict. */
pfw_json_escape pfw_json_read_escape(pfw_bytes text);

/* Whether an escaped string stands for these bytes. */
bool pfw_json_stands_for(pfw_bytes escaped, pfw_bytes plain);

#endif
