/* Decimal numbers of any length, for sums that must not depend on the order of adding. Zero when
 * zeroed. A failed allocation is remembered, as in a pfw_buffer. */
#ifndef PFW_EXEC_AGGREGATE_BIG_DECIMAL_H
#define PFW_EXEC_AGGREGATE_BIG_DECIMAL_H

#include "base/number.h"
#include "base/wire.h"

/* The sum of limbs[i] * 10^(9 * (first + i)). Each limb has its own sign, and at most 9 digits. */
typedef struct {
    int32_t *limbs;
    int first;
    int count;
    bool failed;
} pfw_big_decimal;

void pfw_big_free(pfw_big_decimal *big);

/* Adds mantissa * 10^exponent * factor. */
void pfw_big_add(pfw_big_decimal *big, pfw_wide mantissa, int exponent, pfw_wide factor);

void pfw_big_merge(pfw_big_decimal *into, const pfw_big_decimal *from);

/* Adds a * b * sign, where sign is 1 or -1. */
void pfw_big_add_product(pfw_big_decimal *big, const pfw_big_decimal *a, const pfw_big_decimal *b,
                         int sign);

/* Its leading 37 digits. This rewrites the limbs, and keeps their value. */
pfw_decimal pfw_big_truncate(pfw_big_decimal *big);

void pfw_big_write(pfw_buffer *out, const pfw_big_decimal *big);

/* Adds what pfw_big_write wrote. */
void pfw_big_read(pfw_wire *in, pfw_big_decimal *big);

#endif
