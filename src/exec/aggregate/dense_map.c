#include "exec/aggregate/dense_map.h"

#include "base/array.h"

enum {
    FREE_ENTRIES = 1 << 18, /* pages that no key touches cost nothing */
    ENTRIES_A_KEY = 8,
    FEW_ENTRIES = 1 << 15,
};

size_t pfw_dense_map_allowance(size_t key_count)
{
    return FREE_ENTRIES + ENTRIES_A_KEY * key_count;
}

/* A map grows by half, so that a key which creeps does not copy it each time. */
bool pfw_dense_map_widen(pfw_dense_map *map, pfw_bounds wanted, size_t allowed)
{
    pfw_bounds old = {map->first, map->first + (int64_t)map->count - 1};
    pfw_bounds both = wanted;
    int64_t margin = (int64_t)map->count / 2;

    if (wanted.least > wanted.most || wanted.most == INT64_MAX)
        return false;
    if (map->count)
        pfw_bounds_add(&both, old);
    if (map->count && both.least == old.least && both.most == old.most)
        return true;
    if ((uint64_t)both.most - (uint64_t)both.least >= allowed)
        return false;
    if (both.least < old.least && both.least > INT64_MIN + margin)
        both.least -= margin;
    if (both.most > old.most && both.most < INT64_MAX - margin)
        both.most += margin;

    /* Keys are likely to touch every page of a small map, and of one that they creep through. */
    size_t count = (size_t)(both.most - both.least) + 1;
    uint32_t *numbers = count <= FEW_ENTRIES + 2 * map->count
                            ? pfw_array_slots(count, sizeof *numbers)
                            : calloc(count, sizeof *numbers);
    if (!numbers)
        return false;
    if (map->count)
        memcpy(numbers + (old.least - both.least), map->numbers, map->count * sizeof *numbers);
    free(map->numbers);
    *map = (pfw_dense_map){both.least, count, numbers};
    return true;
}
