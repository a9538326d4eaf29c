/* Numbers by keys of any bytes. */
#ifndef PFW_BASE_NUMBER_MAP_H
#define PFW_BASE_NUMBER_MAP_H

#include "base/dictionary.h"

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary keys;
    PFW_ARRAY(uint32_t) values;
} pfw_number_map;

static inline void pfw_number_map_free(pfw_number_map *map)
{
    pfw_dictionary_free(&map->keys);
    free(map->values.items);
}

/* PFW_NO_ID if it lacks the key. */
static inline uint32_t pfw_number_map_get(const pfw_number_map *map, pfw_bytes key)
{
    uint32_t id = pfw_dictionary_find(&map->keys, key);

    return id == PFW_NO_ID ? PFW_NO_ID : map->values.items[id];
}

/* Where the key's value is, until the next call. An old key keeps its own. NULL if memory is short.
 */
static inline uint32_t *pfw_number_map_add(pfw_number_map *map, pfw_bytes key, uint32_t value)
{
    uint32_t id = pfw_dictionary_add(&map->keys, key);

    if (id == PFW_NO_ID || (id == map->values.count && !PFW_PUSH(map->values, value)))
        return NULL;
    return &map->values.items[id];
}

#endif
