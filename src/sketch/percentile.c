#include "sketch/percentile.h"

#include "base/bytes.h"

enum {
    MOST_DIGIT_BITS = 11
};

uint64_t pfw_percentile_rank(uint64_t percentile, uint64_t total)
{
    pfw_unsigned_wide scaled = (pfw_unsigned_wide)percentile * total;
    uint64_t rank = (uint64_t)((scaled + PFW_HUNDRED_PERCENT - 1) / PFW_HUNDRED_PERCENT);

    return PFW_MAX(rank, 1);
}

/* Finds the digit that holds the rank, moves its values to the front and returns their number.
 * The rank becomes one among them. */
static size_t narrow(pfw_pair *values, size_t count, pfw_digits digits, uint64_t *rank)
{
    uint64_t weights[1 << MOST_DIGIT_BITS];
    size_t digit = 0;
    size_t kept = 0;

    memset(weights, 0, digits.count * sizeof *weights);
    for (size_t at = 0; at < count; at++)
        weights[pfw_digit_of(digits, values[at].key)] += values[at].weight;
    for (; digit + 1 < digits.count && weights[digit] < *rank; digit++)
        *rank -= weights[digit];

    for (size_t at = 0; at < count; at++) {
        pfw_pair value = values[at];

        if (pfw_digit_of(digits, value.key) == digit) {
            values[at] = values[kept];
            values[kept++] = value;
        }
    }
    return kept;
}

int64_t pfw_select_rank(pfw_pair *values, size_t count, uint64_t rank)
{
    for (;;) {
        pfw_digits digits = pfw_digits_choose(values, count, MOST_DIGIT_BITS);

        if (digits.count == 1)
            return values[0].key;
        count = narrow(values, count, digits, &rank);
    }
}
