/* Numbers the distinct keys of groups from 0, in order of arrival. One thread. */
#ifndef PFW_EXEC_KEYS_H
#define PFW_EXEC_KEYS_H

#include "base/array.h"
#include "base/dictionary.h"
#include "pfw/table.h"

/* Start with {.width = the cells in a key}. */
typedef struct {
    size_t width;
    size_t count;
    PFW_ARRAY(pfw_cell) cells; /* the keys, one after another */
    struct pfw_key_slot *slots;
    unsigned slot_bits;
    PFW_ARRAY(uint32_t) by_text; /* for keys that are one text: its group plus 1, or 0 */
} pfw_keys;

void pfw_keys_free(pfw_keys *keys);

/* Keeps only the cells, for when no key will be added again. */
void pfw_keys_seal(pfw_keys *keys);

/* The key's group, new or old. PFW_NO_ID if memory is short. */
uint32_t pfw_keys_add(pfw_keys *keys, const pfw_cell *key);

/* The same for many keys, given as a column for each cell. A key's cells are stride apart from the
 * next key's. False if memory is short. */
PFW_MUST_USE bool pfw_keys_add_many(pfw_keys *keys, const pfw_cell *const *columns, size_t stride,
                                    size_t count, uint32_t *groups);

#endif
