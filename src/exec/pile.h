/* Events set aside to be sorted. A row is a cell for each field, then its address, then its line as
 * a pfw_bytes if lines are wanted. */
#ifndef PFW_EXEC_PILE_H
#define PFW_EXEC_PILE_H

#include "base/arena.h"
#include "base/array.h"
#include "exec/order.h"

/* Rows, and after them the text of their lines, in one allocation. */
typedef struct {
    size_t row_count;
    char *text_end;
    bool is_in_arena;
    pfw_cell cells[];
} pfw_block;

/* Start with the first two members. */
typedef struct {
    size_t field_count;
    bool has_lines;
    size_t row_count;
    PFW_ARRAY(pfw_pair) blocks; /* each under its first row's address */
} pfw_pile;

static inline size_t pfw_pile_address_cell(const pfw_pile *pile)
{
    return pile->field_count;
}

static inline size_t pfw_pile_line_cell(const pfw_pile *pile)
{
    return pile->field_count + pile->has_lines;
}

static inline size_t pfw_pile_width(const pfw_pile *pile)
{
    return pile->field_count + 1 + (pile->has_lines ? sizeof(pfw_bytes) / sizeof(pfw_cell) : 0);
}

void pfw_pile_free(pfw_pile *pile);

/* Room for one row or more, whose lines have text_bytes in all; in the arena, unless that is NULL.
 * NULL if memory is short. Like pfw_block_set_line, safe while another thread changes the pile. */
pfw_block *pfw_block_open(const pfw_pile *pile, pfw_arena *arena, size_t row_count,
                          size_t text_bytes);
void pfw_block_close(pfw_block *block);

/* Copies a line into the block. */
void pfw_block_set_line(const pfw_pile *pile, pfw_block *block, size_t row, pfw_bytes line);

pfw_bytes pfw_pile_line(const pfw_pile *pile, const pfw_cell *row);

/* Takes a full block, even when it returns false because memory is short. */
PFW_MUST_USE bool pfw_pile_add(pfw_pile *pile, pfw_block *block);

/* Every row as an item, the first wanted of them in order and ties by address. The caller frees the
 * array. NULL if memory is short. */
pfw_pair *pfw_pile_sort(pfw_pile *pile, const pfw_ordering *ordering, size_t wanted);

/* Drops all but the first wanted rows, of which there must be one or more, and returns the last of
 * those. NULL if memory is short. */
const pfw_cell *pfw_pile_trim(pfw_pile *pile, const pfw_ordering *ordering, size_t wanted);

#endif
