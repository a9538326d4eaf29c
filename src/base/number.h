/* Decimal numbers, exactly: nothing here passes through a double. */
#ifndef PFW_BASE_NUMBER_H
#define PFW_BASE_NUMBER_H

#include "base/buffer.h"

enum {
    PFW_MOST_SCALE = 18 /* of an integer that stands for a number with decimals */
};

/* mantissa * 10^exponent. The mantissa has no trailing zero, and zero has exponent 0, so equal
 * numbers have equal members. */
typedef struct {
    pfw_wide mantissa;
    int exponent;
} pfw_decimal;

static inline bool pfw_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool pfw_may_be_number(pfw_bytes text)
{
    return text.length && (pfw_is_digit(text.data[0]) || text.data[0] == '-');
}

/* Whether the whole text is a JSON number of at most 37 significant digits, with an exponent of at
 * most 3 digits. So "007", "+5", "1." and "nan" are not, and nor is the hash "12e4567890123456". */
bool pfw_decimal_read(pfw_bytes text, pfw_decimal *number);

/* The same. Most words fail on their first byte, which costs less than a call. */
static inline bool pfw_decimal_parse(pfw_bytes text, pfw_decimal *number)
{
    return text.length && (text.data[0] == '-' || (text.data[0] >= '0' && text.data[0] <= '9')) &&
           pfw_decimal_read(text, number);
}

/* A quick test for the usual such texts: up to 32 digits, signs and points, with no exponent. */
bool pfw_is_plain_number(pfw_bytes text);

pfw_decimal pfw_decimal_of(pfw_wide integer);

/* integer / 10^scale */
static inline pfw_decimal pfw_decimal_scaled(pfw_wide integer, int scale)
{
    pfw_decimal number = pfw_decimal_of(integer);

    number.exponent -= integer ? scale : 0;
    return number;
}

/* The power is from 0 to 18. */
static inline int64_t pfw_power_of_ten(int power)
{
    int64_t result = 1;

    for (; power; power--)
        result *= 10;
    return result;
}

int pfw_decimal_compare(pfw_decimal a, pfw_decimal b);

/* floor(number * 10^power), and whether nothing was dropped. False if it is past 37 digits. */
bool pfw_decimal_floor(pfw_decimal number, int power, pfw_wide *result, bool *exact);

/* Whether the number is an integer that a pfw_cell can hold. */
bool pfw_decimal_integer(pfw_decimal number, int64_t *integer);

/* The one text of a number, which pfw_decimal_parse reads back: plain digits, with an exponent only
 * where those would need more than 30 added zeros. */
void pfw_decimal_write(pfw_buffer *out, pfw_decimal number);

void pfw_integer_write(pfw_buffer *out, int64_t value);
void pfw_wide_write(pfw_buffer *out, pfw_wide value);

#endif
