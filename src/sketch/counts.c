#include "sketch/counts.h"

#include <string.h>

#include "base/array.h"

enum {
    FIRST_SLOT_BITS = 4
};

void pfw_counts_clear(pfw_counts *counts)
{
    if (counts->used)
        memset(counts->slots, 0, counts->slot_count * sizeof *counts->slots);
    counts->used = 0;
}

void pfw_counts_free(pfw_counts *counts)
{
    free(counts->slots);
    *counts = (pfw_counts){0};
}

bool pfw_counts_grow(pfw_counts *counts)
{
    pfw_counts larger = {.shift = counts->slots ? counts->shift - 1 : 64 - FIRST_SLOT_BITS,
                         .failed = counts->failed};

    larger.slot_count = (size_t)1 << (64 - larger.shift);
    larger.slots = pfw_array_slots(larger.slot_count, sizeof *larger.slots);
    if (!larger.slots) {
        counts->failed = true;
        return false;
    }
    for (size_t at = 0; counts->slots && at < counts->slot_count; at++) {
        if (counts->slots[at].count)
            pfw_counts_add(&larger, counts->slots[at].key, counts->slots[at].count);
    }
    free(counts->slots);
    *counts = larger;
    return true;
}

void pfw_counts_gather(pfw_counts *counts)
{
    size_t kept = 0;

    for (size_t at = 0; at < counts->slot_count; at++) {
        pfw_count slot = counts->slots[at];

        counts->slots[kept] = slot;
        kept += slot.count != 0;
    }
}
