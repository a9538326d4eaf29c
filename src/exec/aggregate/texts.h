/* The texts of one table of groups. Those of a lasting list keep its numbers and are never fetched.
 * Others are numbered by a dictionary that is freed with the table, so they can spill with it.
 * One thread, unless it only reads. */
#ifndef PFW_EXEC_AGGREGATE_TEXTS_H
#define PFW_EXEC_AGGREGATE_TEXTS_H

#include "base/dictionary.h"
#include "base/number.h"
#include "exec/aggregate/layout.h"

typedef struct {
    pfw_text_list own; /* the dictionary as a list; first, so that its fetch can find the rest */
    const pfw_group_layout *layout;
    pfw_dictionary dictionary;
    bool has_numbers;          /* some text in the dictionary spells one */
    bool has_integers;         /* and some such number fits a cell */
    bool skips_search;         /* so a text of a list may get a second number */
    struct pfw_list_map *maps; /* by input column */
    struct pfw_known_decimal *decimals;
    pfw_arena fetched;
    pfw_buffer digits;
} pfw_group_texts;

void pfw_group_texts_start(pfw_group_texts *texts, const pfw_group_layout *layout);
void pfw_group_texts_free(pfw_group_texts *texts);

/* Forgets the texts, and keeps the dictionary's table for the next ones. */
void pfw_group_texts_clear(pfw_group_texts *texts);
size_t pfw_group_texts_bytes(const pfw_group_texts *texts);

/* The list that numbers the texts of an input column in this table. */
static inline const pfw_text_list *pfw_group_texts_list(const pfw_group_texts *texts, size_t column)
{
    const pfw_text_list *lasting = texts->layout->lasting[column];

    return lasting ? lasting : &texts->own;
}

/* These give PFW_MISSING if memory is short. A whole number that fits is its own cell. */
pfw_cell pfw_group_texts_add(pfw_group_texts *texts, pfw_bytes text);
pfw_cell pfw_group_texts_add_number(pfw_group_texts *texts, pfw_decimal number);

/* Gives each text's number. False if memory is short. */
PFW_MUST_USE bool pfw_group_texts_add_many(pfw_group_texts *texts, const pfw_bytes *items,
                                           size_t count, uint32_t *numbers);

static inline pfw_cell pfw_group_texts_add_wide(pfw_group_texts *texts, pfw_wide integer)
{
    return integer >= PFW_LEAST_INTEGER && integer <= INT64_MAX
               ? (pfw_cell)integer
               : pfw_group_texts_add_number(texts, pfw_decimal_of(integer));
}

/* Gives the count cells of a vector the table's text numbers. If any changes they are written to
 * room, which may be where they are. */
PFW_MUST_USE pfw_status pfw_group_texts_adopt(pfw_group_texts *texts, size_t column,
                                              pfw_vector *vector, size_t count, pfw_cell *room,
                                              pfw_error *error);

/* The same, and leaves no scale, so that equal values have equal cells in every batch. */
PFW_MUST_USE pfw_status pfw_group_texts_adopt_key(pfw_group_texts *texts, size_t column,
                                                  pfw_vector *vector, size_t count, pfw_cell *room,
                                                  pfw_error *error);

/* The least or the most value so far of each row's group. */
typedef struct {
    const pfw_cell *cells; /* by group, with the table's text numbers */
    const uint32_t *groups;
    bool is_max;
} pfw_held_extremes;

/* As pfw_group_texts_adopt, but texts that cannot be an extreme may become missing. */
PFW_MUST_USE pfw_status pfw_group_texts_adopt_extremes(pfw_group_texts *texts, size_t column,
                                                       pfw_held_extremes held, pfw_vector *vector,
                                                       size_t count, pfw_cell *room,
                                                       pfw_error *error);

/* A cell that is not missing, in a form that is the same in every batch. */
typedef struct pfw_any_value {
    bool is_number;
    pfw_decimal number;
    pfw_bytes text; /* otherwise; it lasts as long as the list's texts do */
} pfw_any_value;

/* In a column of any type but text, a text that spells a number is that number. */
PFW_MUST_USE pfw_status pfw_any_value_of(pfw_cell cell, int scale, const pfw_text_list *list,
                                         pfw_type type, pfw_arena *storage, pfw_any_value *value,
                                         pfw_error *error);

/* Numbers come by value, then texts by their bytes. */
int pfw_any_value_compare(const pfw_any_value *a, const pfw_any_value *b);

#endif
