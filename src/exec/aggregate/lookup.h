/* Finds the group of each row, with as little hashing as the keys allow. One thread. */
#ifndef PFW_EXEC_AGGREGATE_LOOKUP_H
#define PFW_EXEC_AGGREGATE_LOOKUP_H

#include "exec/aggregate/states.h"

/* Start with the first member. */
typedef struct {
    pfw_group_table *table;
    /* Keys hardly repeat, so each row gets a group of its own, to be merged in its partition. */
    bool skips_search;
    /* Where one key varies in a batch, an array from its cells to groups stands before the hash
     * table. There is one for each prefix: the other keys' cells, and which key varies. */
    pfw_key_table prefixes;
    PFW_ARRAY(struct pfw_prefix_map) maps;
    size_t map_entries;
} pfw_group_lookup;

/* Must follow each clearing of the table. It can be used again. */
void pfw_group_lookup_free(pfw_group_lookup *lookup);
size_t pfw_group_lookup_bytes(const pfw_group_lookup *lookup);

/* The bucket of a number, from which the number rounded down follows by multiplying. */
static inline pfw_cell pfw_bucket_number(pfw_cell cell, int64_t width)
{
    return pfw_cell_is_integer(cell) ? cell / width - (cell % width < 0) : cell;
}

/* Fills rows, of which count is set, from a vector for each key. Changes the vectors. */
PFW_MUST_USE pfw_status pfw_group_lookup_find(pfw_group_lookup *lookup, pfw_vector *keys,
                                              pfw_arena *scratch, pfw_grouped_rows *rows,
                                              pfw_error *error);

#endif
