/* A hash table that numbers distinct keys from 0, in order of arrival. One thread. */
#ifndef PFW_EXEC_AGGREGATE_KEY_TABLE_H
#define PFW_EXEC_AGGREGATE_KEY_TABLE_H

#include "base/dictionary.h"
#include "exec/aggregate/dense_map.h"

/* Start with the first two members. */
typedef struct {
    size_t width;        /* the cells in a key */
    size_t column_count; /* the keys' columns, then others that only grow with them */
    int64_t **columns;
    size_t count;
    size_t capacity;
    struct pfw_key_table_slot *slots;
    unsigned slot_bits;
    size_t used_slots;
    pfw_dense_map direct; /* keys of one cell within its range are found here, and not hashed */
} pfw_key_table;

void pfw_key_table_free(pfw_key_table *table);

/* Forgets the keys, and keeps the memory. */
void pfw_key_table_clear(pfw_key_table *table);

/* For keys of one cell: makes the direct map hold some bounds too. False if it is not worth it. */
bool pfw_key_table_cover(pfw_key_table *table, pfw_bounds cells);

/* The key's number, new or old. PFW_NO_ID if memory is short. */
uint32_t pfw_key_table_add(pfw_key_table *table, const pfw_cell *key);

/* The same for many keys, given as a column for each cell. False if memory is short. */
PFW_MUST_USE bool pfw_key_table_add_many(pfw_key_table *table, const pfw_cell *const *keys,
                                         size_t count, uint32_t *numbers);

/* Gives every key a new number, without looking for it. Later searches do not find them. */
PFW_MUST_USE bool pfw_key_table_append(pfw_key_table *table, const pfw_cell *const *keys,
                                       size_t count, uint32_t *numbers);

#endif
