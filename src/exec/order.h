/* The order of cells and of rows: numbers by value, then texts by their bytes, and missing cells
 * last in both directions. */
#ifndef PFW_EXEC_ORDER_H
#define PFW_EXEC_ORDER_H

#include "base/number.h"
#include "base/sort.h"
#include "pfw/table.h"

typedef struct {
    size_t cell; /* its place in a row */
    pfw_type type;
    bool is_descending;
} pfw_sort_key;

/* The number in a cell of a numeric column or an argument, if it holds one. */
bool pfw_cell_decimal(const pfw_texts *texts, pfw_cell cell, pfw_decimal *number);

/* Ascending, for two different cells that are not missing. */
int pfw_cells_compare_slowly(const pfw_texts *texts, pfw_type type, pfw_cell a, pfw_cell b);

/* Negative if a comes before b. Not for reals. */
static inline int pfw_cells_compare(const pfw_texts *texts, pfw_sort_key key, pfw_cell a,
                                    pfw_cell b)
{
    if (a == b)
        return 0;
    if (pfw_cell_is_integer(a) && pfw_cell_is_integer(b))
        return (a < b) != key.is_descending ? -1 : 1;
    if (a == PFW_MISSING || b == PFW_MISSING)
        return a == PFW_MISSING ? 1 : -1;
    return key.is_descending ? pfw_cells_compare_slowly(texts, key.type, b, a)
                             : pfw_cells_compare_slowly(texts, key.type, a, b);
}

typedef struct {
    const pfw_texts *texts;
    const pfw_sort_key *keys;
    size_t key_count;
    unsigned threads;
} pfw_ordering;

/* Each pair's item is a row of cells, and its key is scratch. Puts the first wanted rows in order;
 * rows that tie on every key keep theirs. False if memory is short. */
PFW_MUST_USE bool pfw_order_rows(const pfw_ordering *ordering, pfw_pair *rows, size_t count,
                                 size_t wanted);

#endif
