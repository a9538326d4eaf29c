/* The inside of a JSON string: reading its escapes, and writing one. */
#ifndef PFW_BASE_JSON_STRING_H
#define PFW_BASE_JSON_STRING_H

#include "base/buffer.h"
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

/* Appends the bytes that an escaped string stands for. An unknown escape keeps its backslash, a
 * lone surrogate becomes U+FFFD, and other bytes stay as they are. */
void pfw_json_unescape(pfw_buffer *out, pfw_bytes escaped);

/* Appends an escaped string with its quotes, changed only where strict JSON needs it. Stops at a
 * closing quote if there is one, and returns the length before it. */
size_t pfw_json_repair_string(pfw_buffer *out, pfw_bytes escaped);

/* Appends any bytes as a quoted string. Each byte that is not UTF-8 becomes U+FFFD. */
void pfw_json_write_string(pfw_buffer *out, pfw_bytes text);

#endif
