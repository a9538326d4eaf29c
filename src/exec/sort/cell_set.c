#include "exec/sort/cell_set.h"

#include "base/hash.h"
#include "exec/sort/coding.h"

enum {
    /* Each collision is a mispredicted branch, so a set starts sparse. */
    SLOTS_FOR_A_CELL = 4,
    MOST_FIRST_SLOTS = 16 << 10,
};

static uint32_t *find_slot(const pfw_cell_set *set, pfw_cell cell)
{
    size_t mask = set->slots.count - 1;
    size_t at = pfw_scatter((uint64_t)cell) >> __builtin_clzll(mask);

    while (set->slots.items[at] && set->cells.items[set->slots.items[at] - 1] != cell)
        at = (at + 1) & mask;
    return &set->slots.items[at];
}

static bool resize_set(pfw_cell_set *set, size_t slot_count)
{
    set->slots.count = 0;
    if (!PFW_EXTEND(set->slots, slot_count) || !PFW_RESERVE(set->cells, slot_count / 2))
        return false;
    for (size_t at = 0; at < set->cells.count; at++)
        *find_slot(set, set->cells.items[at]) = (uint32_t)at + 1;
    return true;
}

bool pfw_cell_set_number(pfw_cell_set *set, pfw_cell *cells, size_t count, bool takes_numbers)
{
    size_t slot_count = (size_t)SLOTS_FOR_A_CELL << pfw_bit_width(PFW_MAX(count, 1) - 1);

    set->cells.count = 0;
    if (!resize_set(set, PFW_MIN(slot_count, (size_t)MOST_FIRST_SLOTS)))
        return false;

    for (size_t at = 0; at < count; at++) {
        if (takes_numbers ? cells[at] == PFW_MISSING : !pfw_cell_is_text(cells[at]))
            continue;
        if (set->cells.count == set->slots.count / 2 && !resize_set(set, 4 * set->slots.count))
            return false;

        uint32_t *slot = find_slot(set, cells[at]);
        if (!*slot) {
            set->cells.items[set->cells.count++] = cells[at];
            *slot = (uint32_t)set->cells.count;
        }
        cells[at] = PFW_FIRST_TEXT + *slot - 1;
    }
    return true;
}
