/* Numbers distinct byte strings from 0, in order of arrival. Empty when zeroed; one thread. */
#ifndef PFW_BASE_DICTIONARY_H
#define PFW_BASE_DICTIONARY_H

#include "base/arena.h"
#include "base/array.h"

#define PFW_NO_ID UINT32_MAX

typedef struct {
    PFW_ARRAY(pfw_bytes) keys; /* by id; each is followed by a NUL and never moves */
    struct pfw_dictionary_slot *slots;
    size_t slot_count;
    pfw_arena storage;
    bool borrows; /* keys are not copied, so they must outlive it, and may lack the NUL */
} pfw_dictionary;

/* Room for count keys in all. False if memory is short. */
bool pfw_dictionary_reserve(pfw_dictionary *dictionary, size_t count);

/* The key's id, new or old. PFW_NO_ID if memory is short. */
uint32_t pfw_dictionary_add(pfw_dictionary *dictionary, pfw_bytes key);

/* The same for many keys, overlapping their cache misses. False if memory is short. */
bool pfw_dictionary_add_many(pfw_dictionary *dictionary, const pfw_bytes *keys, size_t count,
                             uint32_t *ids);

/* Gives every key a new id, without looking for it. Later searches do not find them. */
bool pfw_dictionary_append(pfw_dictionary *dictionary, const pfw_bytes *keys, size_t count,
                           uint32_t *ids);

/* PFW_NO_ID if the key is absent. */
uint32_t pfw_dictionary_find(const pfw_dictionary *dictionary, pfw_bytes key);

/* Roughly the memory that its keys take. */
static inline size_t pfw_dictionary_bytes(const pfw_dictionary *dictionary)
{
    return dictionary->storage.total_bytes + dictionary->keys.count * 2 * sizeof(pfw_bytes);
}

void pfw_dictionary_clear(pfw_dictionary *dictionary);
void pfw_dictionary_free(pfw_dictionary *dictionary);

#endif
