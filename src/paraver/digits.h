/* Decimal integers, eight digits at a time: a Paraver trace is little else. */
#ifndef PFW_PARAVER_DIGITS_H
#define PFW_PARAVER_DIGITS_H

#include "base/bytes.h"

/* Each byte as the digit that it spells, or else above 9. */
static inline uint64_t pfw_prv_digits_load(const char *at)
{
    return pfw_load_u64(at) ^ UINT64_C(0x3030303030303030);
}

/* The top bit of each byte that is above most. A byte after one that is not ASCII may be wrong. */
static inline uint64_t pfw_prv_digits_above(uint64_t word, unsigned most)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);

    return ((word + (0x7f - most) * ones) | word) & 0x80 * ones;
}

/* How many of the eight, from the first on, are digits. */
static inline unsigned pfw_prv_digits_count(uint64_t word)
{
    uint64_t others = pfw_prv_digits_above(word, 9);

    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The value of the first count of them, 1 to 8: neighbours are joined in twos, fours and eights. */
static inline uint64_t pfw_prv_digits_value(uint64_t word, unsigned count)
{
    word <<= 64 - 8 * count;
    word = (word * (10 * 0x100 + 1)) >> 8 & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (100 * 0x10000 + 1)) >> 16 & UINT64_C(0x0000ffff0000ffff);
    return (word * (10000 * UINT64_C(0x100000000) + 1)) >> 32;
}

/* Reads the digits at at, where 8 bytes can be read from the first that is none. Gives their end,
 * or NULL if there are none or they are past 64 bits. */
static inline const char *pfw_prv_digits_read(const char *at, uint64_t *value)
{
    static const uint64_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t word = pfw_prv_digits_load(at);
    unsigned count = pfw_prv_digits_count(word);

    if (count == 0)
        return NULL;

    uint64_t sum = pfw_prv_digits_value(word, count);
    at += count;
    while (count == 8 && (unsigned char)(*at - '0') <= 9) {
        word = pfw_prv_digits_load(at);
        count = pfw_prv_digits_count(word);
        if (__builtin_mul_overflow(sum, powers[count], &sum) ||
            __builtin_add_overflow(sum, pfw_prv_digits_value(word, count), &sum))
            return NULL;
        at += count;
    }
    *value = sum;
    return at;
}

/* The same, with an optional minus sign. */
static inline const char *pfw_prv_digits_read_signed(const char *at, pfw_wide *value)
{
    bool is_negative = *at == '-';
    uint64_t magnitude = 0;
    const char *end = pfw_prv_digits_read(is_negative ? at + 1 : at, &magnitude);

    *value = is_negative ? -(pfw_wide)magnitude : (pfw_wide)magnitude;
    return end;
}

#endif
