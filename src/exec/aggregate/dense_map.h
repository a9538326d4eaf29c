/* An array from the cells of a small range to numbers. Empty when zeroed; the owner frees numbers.
 */
#ifndef PFW_EXEC_AGGREGATE_DENSE_MAP_H
#define PFW_EXEC_AGGREGATE_DENSE_MAP_H

#include "base/integers.h"
#include "pfw/table.h"

typedef struct {
    pfw_cell first;
    size_t count;
    uint32_t *numbers; /* plus 1; 0 if there is none yet */
} pfw_dense_map;

/* The cell is in the map's range if this is below its count. */
static inline uint64_t pfw_dense_map_place(pfw_dense_map map, pfw_cell cell)
{
    return (uint64_t)cell - (uint64_t)map.first;
}

/* The entries that are worth their memory for this many keys. */
size_t pfw_dense_map_allowance(size_t key_count);

/* Makes the range hold some bounds too. False if that needs more entries than are allowed, or
 * memory is short. */
bool pfw_dense_map_widen(pfw_dense_map *map, pfw_bounds wanted, size_t allowed);

#endif
