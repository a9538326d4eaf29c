#include "base/dictionary.h"

#include "base/bulk.h"
#include "base/bytes.h"
#include "base/hash.h"

enum {
    FIRST_SLOT_COUNT = 32,
    KEYS_IN_FLIGHT = 64,
    CACHED_SLOTS = 1 << 14, /* a table this small needs no prefetching */
    /* Each collision is a mispredicted branch, so a table that costs little is kept sparse. */
    SPARSE_BELOW_SLOTS = 1 << 16,
};

struct pfw_dictionary_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 in an empty slot */
};

static struct pfw_dictionary_slot *probe(const pfw_dictionary *dictionary, pfw_bytes key,
                                         uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct pfw_dictionary_slot *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];

        if (!slot->id_plus_one)
            return slot;
        if (slot->hash == hash &&
            pfw_bytes_equal(dictionary->keys.items[slot->id_plus_one - 1], key))
            return slot;
    }
}

static bool grow(pfw_dictionary *dictionary, size_t count)
{
    struct pfw_dictionary_slot *old = dictionary->slots;
    struct pfw_dictionary_slot *slots =
        count <= UINT32_MAX ? pfw_bulk_array(count, sizeof *slots) : NULL;
    size_t used = 0;

    if (!slots)
        return false;
    memset(slots, 0, count * sizeof *slots);

    /* Whether a slot is used cannot be predicted, so they are gathered without a branch. */
    for (size_t at = 0; at < dictionary->slot_count; at++) {
        old[used] = old[at];
        used += old[at].id_plus_one != 0;
    }
    for (size_t next = 0; next < used; next++) {
        size_t at = old[next].hash & (count - 1);

        while (slots[at].id_plus_one)
            at = (at + 1) & (count - 1);
        slots[at] = old[next];
    }

    free(old);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    return true;
}

static bool has_room(size_t slot_count, size_t key_count)
{
    return key_count * (slot_count < SPARSE_BELOW_SLOTS ? 4 : 2) <= slot_count;
}

bool pfw_dictionary_reserve(pfw_dictionary *dictionary, size_t count)
{
    size_t slot_count = PFW_MAX(dictionary->slot_count, (size_t)FIRST_SLOT_COUNT);

    while (!has_room(slot_count, count))
        slot_count *= 2;
    return PFW_RESERVE(dictionary->keys, count) &&
           (slot_count == dictionary->slot_count || grow(dictionary, slot_count));
}

static inline uint32_t add_hashed(pfw_dictionary *dictionary, pfw_bytes key, uint32_t hash)
{
    size_t wanted = dictionary->keys.count + 1;

    if (!has_room(dictionary->slot_count, wanted) && !pfw_dictionary_reserve(dictionary, wanted))
        return PFW_NO_ID;

    struct pfw_dictionary_slot *slot = probe(dictionary, key, hash);
    if (slot->id_plus_one)
        return slot->id_plus_one - 1;

    if (!dictionary->borrows)
        key.data = pfw_arena_copy(&dictionary->storage, key);
    if (!key.data || !PFW_PUSH(dictionary->keys, key))
        return PFW_NO_ID;
    *slot = (struct pfw_dictionary_slot){hash, (uint32_t)dictionary->keys.count};
    return slot->id_plus_one - 1;
}

uint32_t pfw_dictionary_add(pfw_dictionary *dictionary, pfw_bytes key)
{
    return add_hashed(dictionary, key, (uint32_t)pfw_hash(key, 0));
}

/* A look-up is three loads, each from the one before. Doing a level for all the keys at a time lets
 * the processor wait for many at once. GCC drops the call of a function that only prefetches. */
__attribute__((always_inline)) static inline void warm_up(const pfw_dictionary *dictionary,
                                                          const uint32_t *hashes, size_t count)
{
    size_t mask = dictionary->slot_count - 1;
    uint32_t likely[KEYS_IN_FLIGHT];
    size_t found = 0;

    for (size_t at = 0; at < count; at++)
        __builtin_prefetch(&dictionary->slots[hashes[at] & mask]);
    for (size_t at = 0; at < count; at++) {
        struct pfw_dictionary_slot slot = dictionary->slots[hashes[at] & mask];

        likely[found] = slot.id_plus_one - 1;
        found += (slot.hash == hashes[at]) & (slot.id_plus_one != 0);
    }
    for (size_t at = 0; at < found; at++)
        __builtin_prefetch(dictionary->keys.items[likely[at]].data);
}

bool pfw_dictionary_add_many(pfw_dictionary *dictionary, const pfw_bytes *keys, size_t count,
                             uint32_t *ids)
{
    for (size_t first = 0; first < count; first += KEYS_IN_FLIGHT) {
        size_t end = PFW_MIN(first + KEYS_IN_FLIGHT, count);

        for (size_t at = first; at < end; at++)
            ids[at] = (uint32_t)pfw_hash(keys[at], 0);
        if (dictionary->slot_count > CACHED_SLOTS)
            warm_up(dictionary, ids + first, end - first);

        for (size_t at = first; at < end; at++) {
            ids[at] = add_hashed(dictionary, keys[at], ids[at]);
            if (ids[at] == PFW_NO_ID)
                return false;
        }
    }
    return true;
}

bool pfw_dictionary_append(pfw_dictionary *dictionary, const pfw_bytes *keys, size_t count,
                           uint32_t *ids)
{
    size_t first = dictionary->keys.count;
    size_t bytes = count;

    if (first + count >= PFW_NO_ID || !PFW_RESERVE(dictionary->keys, first + count))
        return false;

    pfw_bytes *added = dictionary->keys.items + first;
    for (size_t at = 0; at < count; at++) {
        __builtin_prefetch(keys[at].data);
        bytes += keys[at].length;
    }

    char *room = pfw_arena_room(&dictionary->storage, bytes, 1);
    if (!room)
        return false;
    for (size_t at = 0; at < count; at++) {
        pfw_bytes key = keys[at];

        added[at] = (pfw_bytes){room, key.length};
        room = pfw_bytes_copy(room, key);
        *room++ = '\0';
        ids[at] = (uint32_t)(first + at);
    }
    dictionary->keys.count += count;
    return true;
}

uint32_t pfw_dictionary_find(const pfw_dictionary *dictionary, pfw_bytes key)
{
    if (!dictionary->slots)
        return PFW_NO_ID;
    return probe(dictionary, key, (uint32_t)pfw_hash(key, 0))->id_plus_one - 1;
}

void pfw_dictionary_clear(pfw_dictionary *dictionary)
{
    /* The next keys are likely as many, and clearing must not cost more than adding them. */
    while (dictionary->keys.count && dictionary->slot_count > CACHED_SLOTS &&
           has_room(dictionary->slot_count / 4, dictionary->keys.count))
        dictionary->slot_count /= 2;
    if (dictionary->keys.count && dictionary->slots)
        memset(dictionary->slots, 0, dictionary->slot_count * sizeof *dictionary->slots);
    dictionary->keys.count = 0;
    pfw_arena_clear(&dictionary->storage);
}

void pfw_dictionary_free(pfw_dictionary *dictionary)
{
    free(dictionary->keys.items);
    free(dictionary->slots);
    pfw_arena_free(&dictionary->storage);
    *dictionary = (pfw_dictionary){0};
}
