/* Numbers distinct cells from 0, so that each text is fetched and ranked once. */
#ifndef PFW_EXEC_SORT_CELL_SET_H
#define PFW_EXEC_SORT_CELL_SET_H

#include "base/array.h"
#include "pfw/table.h"

/* Empty when zeroed. The owner frees both arrays. */
typedef struct {
    PFW_ARRAY(pfw_cell) cells;
    PFW_ARRAY(uint32_t) slots; /* a number plus one, or 0 */
} pfw_cell_set;

/* Starts the set anew, and replaces each text, or each cell that is not missing, with the text cell
 * of its number in the set. False if memory is short. */
PFW_MUST_USE bool pfw_cell_set_number(pfw_cell_set *set, pfw_cell *cells, size_t count,
                                      bool takes_numbers);

#endif
