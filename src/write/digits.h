/* Numbers as digits, for the loop that prints every cell of an answer. Each function returns the
 * end of its text, and may write anywhere in the PFW_NUMBER_ROOM bytes from its start. */
#ifndef PFW_WRITE_DIGITS_H
#define PFW_WRITE_DIGITS_H

#include "base/bytes.h"

enum {
    PFW_NUMBER_ROOM = 48
};

#define PFW_EIGHT_DIGITS UINT64_C(100000000)
#define PFW_ASCII_ZEROS UINT64_C(0x3030303030303030)

/* The digits of each value, a byte each, the first in the lowest. */
extern const uint32_t PFW_FOUR_DIGITS[10000] __attribute__((visibility("hidden")));

/* The same for a value below 10^8. */
static inline uint64_t pfw_spread_digits(uint32_t value)
{
    return PFW_FOUR_DIGITS[value / 10000] | (uint64_t)PFW_FOUR_DIGITS[value % 10000] << 32;
}

static inline char *pfw_put_eight_digits(char *at, uint64_t value)
{
    pfw_store_u64(at, pfw_spread_digits((uint32_t)value) | PFW_ASCII_ZEROS);
    return at + 8;
}

/* A value below 10^8, without leading zeros. */
static inline char *pfw_put_leading_digits(char *at, uint64_t value)
{
    uint64_t digits = pfw_spread_digits((uint32_t)value);
    unsigned zeros = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;

    pfw_store_u64(at, (digits | PFW_ASCII_ZEROS) >> 8 * zeros);
    return at + 8 - zeros;
}

static inline char *pfw_put_digits(char *at, uint64_t value)
{
    if (value < PFW_EIGHT_DIGITS)
        return pfw_put_leading_digits(at, value);

    uint64_t high = value / PFW_EIGHT_DIGITS;

    if (high < PFW_EIGHT_DIGITS) {
        at = pfw_put_leading_digits(at, high);
    } else {
        at = pfw_put_leading_digits(at, high / PFW_EIGHT_DIGITS);
        at = pfw_put_eight_digits(at, high % PFW_EIGHT_DIGITS);
    }
    return pfw_put_eight_digits(at, value % PFW_EIGHT_DIGITS);
}

/* value / 10^scale with no zero at the end of a fraction, for a value below 10^8 and a scale from 1
 * to 7. The point goes between the digits, so nothing is divided and nothing branches. */
static inline char *pfw_put_short_decimal(char *at, uint64_t value, int scale)
{
    uint64_t digits = pfw_spread_digits((uint32_t)value);
    unsigned whole_bits = 8 * (8 - (unsigned)scale);
    unsigned zero_bits = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << (whole_bits - 8)) & 56;
    uint64_t fraction = digits >> whole_bits << 8; /* after a byte for the point */

    pfw_store_u64(at, (digits | PFW_ASCII_ZEROS) >> zero_bits);
    at += (whole_bits - zero_bits) / 8;
    pfw_store_u64(at, fraction | PFW_ASCII_ZEROS << 8 | '.');
    /* A digit has four bits, so this counts the bytes up to the last that is not 0. */
    return at + (70 - (unsigned)__builtin_clzll(fraction << 1 | 1)) / 8;
}

/* value / divisor, where that is a power of ten up to 10^18, with no zero at the end of a fraction.
 */
__attribute__((always_inline)) static inline char *pfw_put_decimal(char *at, int64_t value,
                                                                   uint64_t divisor)
{
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    uint64_t fraction = magnitude % divisor;

    *at = '-';
    at = pfw_put_digits(at + (value < 0), magnitude / divisor);
    if (!fraction)
        return at;

    /* The divisor's 1 keeps the fraction's leading zeros, and then makes way for the point. */
    char *end = pfw_put_digits(at, divisor + fraction);

    *at = '.';
    while (end[-1] == '0')
        end--;
    return end;
}

/* As "%.15g" prints it, or with 16 or 17 digits if it takes those to read back as the same double.
 * NULL for the few values that are to be left to printf: tiny, huge, or on an edge. */
char *pfw_put_real(char *at, double value);

#endif
