/* Decimal integers, eight digits at a time: a Paraver trace is little else. */
#ifndef PFW_PARAVER_DIGITS_H
#define PFW_PARAVER_DIGITS_H

#include "base/digit_word.h"
#include "base/number.h"

/* Reads the digits at at, where 8 bytes can be read from the first that is none. Gives their end,
 * or NULL if there are none or they are past 64 bits. */
static inline const char *pfw_prv_digits_read(const char *at, uint64_t *value)
{
    static const uint64_t powers[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    uint64_t word = pfw_digit_word_load(at);
    unsigned count = pfw_digit_word_count(word);

    if (count == 0)
        return NULL;

    uint64_t sum = pfw_digit_word_value(word, count);
    at += count;
    while (count == 8 && pfw_is_digit(*at)) {
        word = pfw_digit_word_load(at);
        count = pfw_digit_word_count(word);
        if (__builtin_mul_overflow(sum, powers[count], &sum) ||
            __builtin_add_overflow(sum, pfw_digit_word_value(word, count), &sum))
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
