/* Counts by 64-bit key, in an open hash table. Empty when zeroed. */
#ifndef PFW_SKETCH_COUNTS_H
#define PFW_SKETCH_COUNTS_H

#include "base/hash.h"

typedef struct {
    uint64_t key;
    uint64_t count; /* 0 in an empty slot */
} pfw_count;

typedef struct {
    pfw_count *slots;
    size_t slot_count;
    size_t used;
    unsigned shift;
    bool failed; /* memory was short, and some count is lost */
} pfw_counts;

void pfw_counts_clear(pfw_counts *counts);
void pfw_counts_free(pfw_counts *counts);
bool pfw_counts_grow(pfw_counts *counts);

/* count is at least 1. */
static inline void pfw_counts_add(pfw_counts *counts, uint64_t key, uint64_t count)
{
    /* A sparse table makes the first probe nearly always the last, and so well predicted. */
    if (counts->used * 3 >= counts->slot_count && !pfw_counts_grow(counts))
        return;

    size_t at = pfw_scatter(key) >> counts->shift;
    while (counts->slots[at].key != key && counts->slots[at].count)
        at = (at + 1) & (counts->slot_count - 1);

    counts->used += !counts->slots[at].count;
    counts->slots[at].key = key;
    counts->slots[at].count += count;
}

/* Gathers the used slots at the front. Only pfw_counts_clear and pfw_counts_free may follow. */
void pfw_counts_gather(pfw_counts *counts);

#endif
