/* The values of one column in a batch. A cell is missing, a number, or a text of the vector's own
 * dictionary; an argument may mix all three. */
#ifndef PFW_EXPR_VECTOR_H
#define PFW_EXPR_VECTOR_H

#include "base/arena.h"
#include "base/number.h"
#include "base/texts.h"
#include "index/format/record.h"

/* Texts by number, which pfw_text_number gives for a cell. A text can have two numbers, unless the
 * list is lasting, sorted or has find. Read-only, on any thread. */
typedef struct pfw_text_list {
    /* Sets the text of each cell that is one. They last as long as both storage and the batch. */
    pfw_status (*fetch)(const struct pfw_text_list *list, const pfw_cell *cells, size_t count,
                        pfw_bytes *texts, pfw_arena *storage, pfw_error *error);
    /* May be NULL. Sets a text's cell, or PFW_MISSING, more quickly than by fetching them all. */
    pfw_status (*find)(const struct pfw_text_list *list, pfw_bytes text, pfw_cell *cell,
                       pfw_error *error);
    size_t count;      /* above every number; SIZE_MAX if the list can grow */
    uint64_t identity; /* equal only for the same list, so a key for caches; 0 if it has none */
    bool is_sorted;    /* numbers ascend with the texts' bytes */
    /* It is there until the run recovers, and every text of this column in the whole scan comes
     * from it. So an operator can keep and compare its cells, and fetch only those that it shows.
     */
    bool is_lasting;
    const pfw_texts *pool; /* if the cells are a pool's own; else NULL */
    /* May be NULL, as may each item. For each numbered test of that filter, its results so far by
     * number, as in pfw_test_memo. All threads share them. */
    unsigned char **test_results;
    const void *filter;
} pfw_text_list;

/* One that no other list has had. */
uint64_t pfw_text_list_new_identity(void);

/* The texts of a pool, which must outlive the list. */
pfw_text_list pfw_text_list_of_pool(const pfw_texts *pool, bool is_lasting);

/* What the cells of a vector may be. */
enum {
    PFW_CELLS_MISSING = 1 << 0,
    PFW_CELLS_NUMBERS = 1 << 1,
    PFW_CELLS_TEXTS = 1 << 2,
    PFW_CELLS_ANY = (1 << 3) - 1,
};

/* A number is its cell divided by 10^scale. Only an argument has a scale, which can differ from
 * batch to batch, and an argument's number that no cell can hold is a text, as pfw_decimal_write
 * gives it. So the same number can be a cell in one batch and a text in another. */
typedef struct {
    const pfw_cell *cells;
    bool is_constant; /* cells has one item, which every row has */
    unsigned kinds;   /* PFW_CELLS_*; a bit may be set for cells that are not there */
    int scale;
    pfw_bounds numbers;         /* no number's cell is outside */
    const pfw_text_list *texts; /* NULL only without PFW_CELLS_TEXTS */
} pfw_vector;

/* A vector of which nothing more is known. texts may be NULL. */
static inline pfw_vector pfw_vector_of(const pfw_cell *cells, const pfw_text_list *texts)
{
    return (pfw_vector){.cells = cells,
                        .kinds =
                            PFW_CELLS_MISSING | PFW_CELLS_NUMBERS | (texts ? PFW_CELLS_TEXTS : 0),
                        .numbers = {PFW_LEAST_INTEGER, INT64_MAX},
                        .texts = texts};
}

/* The same, with the kinds and the bounds of these cells. */
pfw_vector pfw_vector_measured(const pfw_cell *cells, size_t count, const pfw_text_list *texts);

static inline pfw_cell pfw_vector_cell(const pfw_vector *vector, size_t row)
{
    return vector->cells[vector->is_constant ? 0 : row];
}

/* A cell as text, with NULL data if it is missing. It lasts as long as storage, the batch and the
 * contents of digits. */
PFW_MUST_USE pfw_status pfw_vector_text(const pfw_vector *vector, pfw_cell cell, pfw_buffer *digits,
                                        pfw_arena *storage, pfw_bytes *text, pfw_error *error);

/* Writes count cells as a pfw_table has them: whole numbers as themselves, and texts and all other
 * numbers as cells of the pool. Equal values then have equal cells. */
PFW_MUST_USE pfw_status pfw_vector_intern(const pfw_vector *vector, size_t count, pfw_texts *pool,
                                          pfw_cell *cells, pfw_error *error);

#endif
