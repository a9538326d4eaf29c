/* A stable radix sort of pairs, by their first half. */
#ifndef PFW_BASE_SORT_H
#define PFW_BASE_SORT_H

#include "pfw/common.h"

/* Each half has a name for each of its uses. */
typedef struct {
    union {
        int64_t key;
        int64_t begin_ns;
    };
    union {
        int64_t value;
        int64_t end_ns;
        uint64_t weight;
        const void *item;
    };
} pfw_pair;

/* Puts the wanted least keys first and in order, with all that tie with the last of them; the rest
 * follow in any order. False if memory is short, and then nothing has moved. */
PFW_MUST_USE bool pfw_sort_least(pfw_pair *pairs, size_t count, size_t wanted, unsigned threads);

PFW_MUST_USE static inline bool pfw_sort_pairs(pfw_pair *pairs, size_t count)
{
    return pfw_sort_least(pairs, count, count, 1);
}

/* The end of the run of equal keys that starts at first. */
static inline size_t pfw_pairs_run_end(const pfw_pair *pairs, size_t count, size_t first)
{
    size_t end = first + 1;

    while (end < count && pairs[end].key == pairs[first].key)
        end++;
    return end;
}

/* Cuts the range of some keys into equal steps: their leading digits, whatever bits they share. */
typedef struct {
    uint64_t least;
    unsigned shift;
    size_t count; /* 1 only if all keys are equal */
} pfw_digits;

/* For one pair or more. There are at most 2^most_bits digits, and fewer for few pairs. */
pfw_digits pfw_digits_choose(const pfw_pair *pairs, size_t count, unsigned most_bits);

static inline size_t pfw_digit_of(pfw_digits digits, int64_t key)
{
    return ((uint64_t)key - digits.least) >> digits.shift;
}

#endif
