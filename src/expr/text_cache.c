#include "expr/text_cache.h"

#include "base/error.h"

enum {
    LEAST_SLOTS = 1 << 8,
    MOST_SLOTS = 1 << 14, /* a list numbers its texts densely, so neighbours never collide */
};

struct pfw_text_cache_slot {
    pfw_cell cell;   /* 0, which is no text, in an empty slot */
    uint64_t serial; /* its number plus those forgotten, so a reset need not clear the slots */
};

static void number_cells(pfw_text_cache *cache, const pfw_cell *cells, size_t count)
{
    struct pfw_text_cache_slot *slots = cache->slots;
    uint32_t *numbers = cache->numbers.items;
    uint64_t forgotten = cache->forgotten;
    size_t mask = cache->slot_count - 1;

    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = cells[row];

        if (!pfw_cell_is_text(cell))
            continue;

        struct pfw_text_cache_slot *slot = &slots[pfw_text_number(cell) & mask];

        if (slot->cell != cell || slot->serial < forgotten) {
            *slot = (struct pfw_text_cache_slot){cell, forgotten + cache->count++};
            cache->cells.items[cache->cells.count++] = cell;
        }
        numbers[row] = (uint32_t)(slot->serial - forgotten);
    }
}

/* Clearing all the slots would take longer than a short answer. Texts that lose their slots here
 * get new numbers, as after a collision. */
static bool reserve_slots(pfw_text_cache *cache, size_t count)
{
    size_t wanted = PFW_MAX(cache->slot_count, (size_t)LEAST_SLOTS);

    while (wanted < MOST_SLOTS && wanted < 2 * (cache->count + count))
        wanted *= 4;
    if (wanted > cache->slot_count) {
        free(cache->slots);
        cache->slots = calloc(wanted, sizeof *cache->slots);
        cache->slot_count = cache->slots ? wanted : 0;
    }
    return cache->slots;
}

pfw_status pfw_text_cache_add(pfw_text_cache *cache, const pfw_vector *vector, size_t count,
                              pfw_error *error)
{
    if (!reserve_slots(cache, count) || !PFW_RESERVE(cache->numbers, count) ||
        !PFW_RESERVE(cache->cells, count))
        return pfw_fail_memory(error);

    cache->cells.count = 0;
    number_cells(cache, vector->cells, count);
    if (!PFW_RESERVE(cache->texts, cache->cells.count))
        return pfw_fail_memory(error);

    cache->texts.count = cache->cells.count;
    pfw_arena_clear(&cache->storage);
    if (!cache->cells.count)
        return PFW_OK;
    return vector->texts->fetch(vector->texts, cache->cells.items, cache->cells.count,
                                cache->texts.items, &cache->storage, error);
}

void pfw_text_cache_reset(pfw_text_cache *cache)
{
    cache->forgotten += cache->count;
    cache->count = 0;
    cache->texts.count = 0;
}

void pfw_text_cache_free(pfw_text_cache *cache)
{
    free(cache->numbers.items);
    free(cache->texts.items);
    free(cache->cells.items);
    free(cache->slots);
    pfw_arena_free(&cache->storage);
}
