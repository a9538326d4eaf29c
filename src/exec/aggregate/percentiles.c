#include "exec/aggregate/percentiles.h"

#include <stdatomic.h>

#include "sketch/percentile.h"

enum {
    DIGIT_BITS = 11
};

PFW_VECTORISED static size_t count_within(const pfw_values *values, pfw_bounds bounds)
{
    uint64_t span = pfw_cell_distance(bounds.least, bounds.most);
    uint64_t found = 0;

    for (size_t at = 0; at < values->count; at++)
        found += pfw_cell_distance(bounds.least, values->cells[at]) <= span;
    return found;
}

/* The weight of each leading digit of the values' distances into some bounds. */
typedef struct {
    pfw_bounds bounds;
    int shift;
    uint64_t weights[1 << DIGIT_BITS];
} digit_weights;

PFW_VECTORISED static void weigh_digits(const pfw_values *values, pfw_bounds bounds, int shift,
                                        uint64_t *restrict weights)
{
    uint64_t span = pfw_cell_distance(bounds.least, bounds.most);

#pragma GCC unroll 4
    for (size_t at = 0; at < values->count; at++) {
        uint64_t offset = pfw_cell_distance(bounds.least, values->cells[at]);

        if (offset <= span)
            weights[offset >> shift] += values->weights[at];
    }
}

static void weigh_share(pfw_shared_pass *pass, pfw_group_values *share)
{
    digit_weights *digits = pass->context;
    uint64_t weights[1 << DIGIT_BITS] = {0};

    while (pfw_group_values_next(share))
        weigh_digits(&share->reader.values, digits->bounds, digits->shift, weights);

    pthread_mutex_lock(&pass->lock);
    for (size_t digit = 0; digit < PFW_COUNT_OF(weights); digit++)
        digits->weights[digit] += weights[digit];
    pthread_mutex_unlock(&pass->lock);
}

/* One pass of a radix selection: narrows the bounds to the digit that holds the rank, which becomes
 * one within them. Returns the digit's weight. */
static uint64_t narrow(pfw_group_values *self, pfw_bounds *bounds, uint64_t *rank)
{
    int64_t least = bounds->least;
    uint64_t span = pfw_cell_distance(least, bounds->most);
    int shift = PFW_MAX(64 - __builtin_clzll(span) - DIGIT_BITS, 0);
    digit_weights digits = {*bounds, shift, {0}};
    uint64_t digit = 0;

    pfw_group_values_pass(self, weigh_share, &digits);
    for (; digit < span >> shift && digits.weights[digit] < *rank; digit++)
        *rank -= digits.weights[digit];

    uint64_t last = PFW_MIN((digit << shift) + ((UINT64_C(1) << shift) - 1), span);
    *bounds = (pfw_bounds){(int64_t)((uint64_t)least + (digit << shift)),
                           (int64_t)((uint64_t)least + last)};
    return digits.weights[digit];
}

/* The values within some bounds, which go to the pairs. */
typedef struct {
    pfw_bounds bounds;
    atomic_size_t count;
} gathering;

static void gather_share(pfw_shared_pass *pass, pfw_group_values *share)
{
    gathering *found = pass->context;
    const pfw_values *values = &share->reader.values;
    pfw_bounds bounds = found->bounds;
    uint64_t span = pfw_cell_distance(bounds.least, bounds.most);

    while (pfw_group_values_next(share)) {
        size_t count = count_within(values, bounds);
        size_t first = count ? atomic_fetch_add(&found->count, count) : 0;
        pfw_pair *pair = share->pairs + first;

        for (size_t at = 0; count; at++) {
            if (pfw_cell_distance(bounds.least, values->cells[at]) <= span) {
                *pair++ = (pfw_pair){.key = values->cells[at], .weight = values->weights[at]};
                count--;
            }
        }
    }
}

pfw_cell pfw_percentile_select(pfw_group_values *self, uint64_t percentile)
{
    pfw_pair *pairs = self->pairs;
    uint64_t rank = pfw_percentile_rank(percentile, self->weight);
    pfw_bounds bounds = self->numbers;

    if (self->is_gathered && self->texts.least > self->texts.most)
        return pfw_select_rank(pairs, self->count, rank);

    for (uint64_t most_values = self->count; most_values > PFW_MOST_GATHERED;) {
        if (bounds.least == bounds.most)
            return bounds.least;
        most_values = narrow(self, &bounds, &rank);
    }
    self->is_gathered = false;

    gathering found = {.bounds = bounds};
    pfw_group_values_pass(self, gather_share, &found);
    return pfw_select_rank(pairs, found.count, rank);
}
