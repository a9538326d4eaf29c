/* Decimal digits, eight at a time in an ordinary register. */
#ifndef PFW_BASE_DIGIT_WORD_H
#define PFW_BASE_DIGIT_WORD_H

#include "base/bytes.h"

/* Each byte as the digit that it spells, or else above 9. */
static inline uint64_t pfw_digit_word_load(const char *at)
{
    return pfw_load_u64(at) ^ UINT64_C(0x3030303030303030);
}

/* The top bit of each byte that is above most. A byte after one that is not ASCII may be wrong. */
static inline uint64_t pfw_digit_word_above(uint64_t word, unsigned most)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);

    return ((word + (0x7f - most) * ones) | word) & 0x80 * ones;
}

/* How many of the eight, from the first on, are digits. */
static inline unsigned pfw_digit_word_count(uint64_t word)
{
    uint64_t others = pfw_digit_word_above(word, 9);

    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The value of the first count of them, 1 to 8: neighbours are joined in twos, fours and eights. */
static inline uint64_t pfw_digit_word_value(uint64_t word, unsigned count)
{
    word <<= 64 - 8 * count;
    word = (word * (10 * 0x100 + 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 * 0x10000 + 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (word * (10000 * UINT64_C(0x100000000) + 1)) >> 32;
}

#endif
