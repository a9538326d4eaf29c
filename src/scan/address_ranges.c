#include "scan/address_ranges.h"

pfw_overlap pfw_ranges_search(const pfw_address_ranges *ranges, pfw_bounds addresses)
{
    size_t first = 0;

    for (size_t end = ranges->count; first < end;) {
        size_t middle = first + (end - first) / 2;

        if (ranges->items[middle].most < addresses.least)
            first = middle + 1;
        else
            end = middle;
    }
    if (first == ranges->count || ranges->items[first].least > addresses.most)
        return PFW_OVERLAP_NONE;

    pfw_bounds found = ranges->items[first];
    return found.least <= addresses.least && found.most >= addresses.most ? PFW_OVERLAP_ALL
                                                                          : PFW_OVERLAP_SOME;
}

pfw_status pfw_ranges_keep(const pfw_address_ranges *ranges, pfw_batch *batch, pfw_error *error)
{
    const uint64_t *addresses;
    uint32_t *positions;
    size_t count = 0;

    if (!PFW_BATCH_ROOM(batch, positions, batch->count))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_batch_addresses(batch, &addresses, error));
    for (uint32_t row = 0; row < batch->count; row++) {
        positions[count] = row;
        count +=
            pfw_ranges_search(ranges, (pfw_bounds){(int64_t)addresses[row],
                                                   (int64_t)addresses[row]}) == PFW_OVERLAP_ALL;
    }
    pfw_batch_keep(batch, positions, count);
    return PFW_OK;
}
