/* A stable radix sort of pairs, by their first half, and a heap of them. */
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

/* Puts a pair in the place of the first of a heap that has its least key first. */
static inline void pfw_pairs_replace_least(pfw_pair *heap, size_t count, pfw_pair pair)
{
    size_t at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1].key < heap[child].key;
        if (pair.key <= heap[child].key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = pair;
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
