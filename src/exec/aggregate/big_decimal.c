#include "exec/aggregate/big_decimal.h"

#include <limits.h>
#include <stdlib.h>

enum {
    LIMB_DIGITS = 9,
    LIMB_BASE = 1000000000,
    WIDE_LIMBS = 6, /* hold a pfw_wide that is moved up by less than a limb */
    KEPT_DIGITS = 37,
    FARTHEST_LIMB = INT_MAX / 4 / LIMB_DIGITS, /* so that exponents fit an int */
};

void pfw_big_free(pfw_big_decimal *big)
{
    free(big->limbs);
    *big = (pfw_big_decimal){0};
}

static bool reach(pfw_big_decimal *big, int place)
{
    if (place >= big->first && place < big->first + big->count)
        return true;

    int first = big->count ? PFW_MIN(big->first, place) : place;
    int end = PFW_MAX(big->count ? big->first + big->count : place, place + 1);
    int32_t *limbs = calloc((size_t)(end - first), sizeof *limbs);

    if (!limbs) {
        big->failed = true;
        return false;
    }
    if (big->count)
        memcpy(limbs + (big->first - first), big->limbs, (size_t)big->count * sizeof *limbs);
    free(big->limbs);
    *big = (pfw_big_decimal){limbs, first, end - first, big->failed};
    return true;
}

/* The amount is at most a product of two limbs. */
static void add_at(pfw_big_decimal *big, int place, int64_t amount)
{
    for (; amount && reach(big, place); place++) {
        int32_t *limb = &big->limbs[place - big->first];

        amount += *limb;
        *limb = (int32_t)(amount % LIMB_BASE);
        amount /= LIMB_BASE;
    }
}

/* The result borrows limbs. */
static pfw_big_decimal split(pfw_wide mantissa, int exponent, int32_t *limbs)
{
    int shift = (exponent % LIMB_DIGITS + LIMB_DIGITS) % LIMB_DIGITS;
    pfw_big_decimal big = {.limbs = limbs, .first = (exponent - shift) / LIMB_DIGITS};
    int64_t factor = pfw_power_of_ten(shift);

    for (int64_t carry = 0; mantissa || carry; carry /= LIMB_BASE) {
        /* Dividing 128 bits is a slow call. */
        pfw_wide upper =
            mantissa == (int64_t)mantissa ? (int64_t)mantissa / LIMB_BASE : mantissa / LIMB_BASE;

        carry += (int64_t)(mantissa - upper * LIMB_BASE) * factor;
        limbs[big.count++] = (int32_t)(carry % LIMB_BASE);
        mantissa = upper;
    }
    return big;
}

void pfw_big_add(pfw_big_decimal *big, pfw_wide mantissa, int exponent, pfw_wide factor)
{
    int32_t limbs[2][WIDE_LIMBS];
    pfw_big_decimal a = split(mantissa, exponent, limbs[0]);
    pfw_big_decimal b = split(factor, 0, limbs[1]);

    pfw_big_add_product(big, &a, &b, 1);
}

void pfw_big_merge(pfw_big_decimal *into, const pfw_big_decimal *from)
{
    pfw_big_add_product(into, from, &(pfw_big_decimal){.limbs = &(int32_t){1}, .count = 1}, 1);
}

void pfw_big_add_product(pfw_big_decimal *big, const pfw_big_decimal *a, const pfw_big_decimal *b,
                         int sign)
{
    big->failed |= a->failed || b->failed;
    for (int in_b = 0; in_b < b->count; in_b++) {
        for (int in_a = 0; in_a < a->count; in_a++)
            add_at(big, a->first + in_a + b->first + in_b,
                   (int64_t)a->limbs[in_a] * b->limbs[in_b] * sign);
    }
}

/* Gives every limb the sign of the whole, which is that of the highest one that is not zero. */
static void align_signs(pfw_big_decimal *big)
{
    int top = big->count - 1;

    while (top > 0 && !big->limbs[top])
        top--;
    for (int at = 0; at < top; at++) {
        int sign = big->limbs[top] < 0 ? -1 : 1;

        if (big->limbs[at] * sign < 0) {
            big->limbs[at] += sign * LIMB_BASE;
            big->limbs[at + 1] -= sign;
        }
    }
}

pfw_decimal pfw_big_truncate(pfw_big_decimal *big)
{
    int exponent = (big->first + big->count) * LIMB_DIGITS;
    pfw_wide mantissa = 0;
    int digits = 0;

    align_signs(big);
    for (int at = big->count; at-- > 0;) {
        for (int32_t unit = LIMB_BASE / 10; unit && digits < KEPT_DIGITS; unit /= 10) {
            mantissa = mantissa * 10 + big->limbs[at] / unit % 10;
            digits += mantissa != 0;
            exponent--;
        }
    }

    return pfw_decimal_scaled(mantissa, -exponent);
}

void pfw_big_write(pfw_buffer *out, const pfw_big_decimal *big)
{
    out->failed |= big->failed;
    pfw_put_signed(out, big->first);
    pfw_put_unsigned(out, (uint64_t)big->count);
    for (int at = 0; at < big->count; at++)
        pfw_put_signed(out, big->limbs[at]);
}

void pfw_big_read(pfw_wire *in, pfw_big_decimal *big)
{
    int first = (int)pfw_unzigzag(pfw_get_below(in, FARTHEST_LIMB));
    int count = (int)pfw_get_below(in, PFW_MIN(in->left, (size_t)FARTHEST_LIMB));

    for (int at = 0; at < count; at++)
        add_at(big, first + at, pfw_unzigzag(pfw_get_below(in, 2 * (uint64_t)LIMB_BASE)));
}
