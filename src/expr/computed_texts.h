/* The texts that a function reads and makes. */
#ifndef PFW_EXPR_COMPUTED_TEXTS_H
#define PFW_EXPR_COMPUTED_TEXTS_H

#include <pthread.h>

#include "expr/arithmetic.h"

/* The texts of a vector, with few repeats. */
typedef struct {
    pfw_bytes *texts; /* none has NULL data */
    pfw_cell *cells;
    size_t count;
    const uint32_t *places; /* of each row's text; PFW_NO_ID if it has none */
} pfw_distinct_texts;

/* With spells_numbers, the digits of a number count as a text too. */
PFW_MUST_USE pfw_status pfw_distinct_texts_find(const pfw_evaluation *evaluation,
                                                const pfw_vector *vector, bool spells_numbers,
                                                pfw_distinct_texts *distinct);

/* Gives each row the cell that now stands beside its text, or else its cell in others. */
void pfw_distinct_texts_spread(const pfw_distinct_texts *distinct, const pfw_cell *others,
                               size_t count, pfw_cell *cells);

/* Numbers the results of one function alike in every batch, so that an operator meets each text
 * once. It stops growing at a few MiB. Safe on any thread. */
typedef struct {
    pfw_text_list list; /* first, so that the two pointers convert */
    pthread_mutex_t lock;
    pfw_texts *pool;
    size_t text_count;
    size_t bytes;
} pfw_result_texts;

void pfw_result_texts_start(pfw_result_texts *results);
void pfw_result_texts_free(pfw_result_texts *results);
bool pfw_result_texts_are_full(const pfw_result_texts *results);

/* Sets a cell for each text, and PFW_MISSING for one with no data. They are cells of results' own
 * list, or if results is NULL, of a list that borrows the texts and lasts as long as the
 * evaluation. */
PFW_MUST_USE pfw_status pfw_result_texts_add(pfw_result_texts *results,
                                             const pfw_evaluation *evaluation,
                                             const pfw_bytes *texts, size_t count, pfw_cell *cells,
                                             const pfw_text_list **list);

#endif
