/* The order of values: numbers by value, then texts by their bytes, and missing cells last in both
 * directions. Outside a column of texts, a text that spells a number is that number. */
#ifndef PFW_EXEC_SORT_VALUE_H
#define PFW_EXEC_SORT_VALUE_H

#include "base/number.h"
#include "exec/sort/buffer.h"

/* A cell that can be compared with one of another vector. */
typedef struct {
    pfw_cell cell;
    int scale;
    pfw_bytes text;
} pfw_sort_value;

/* The value lasts as long as both storage and the vector's texts. */
PFW_MUST_USE static inline pfw_status pfw_sort_value_of(const pfw_vector *vector, pfw_cell cell,
                                                        pfw_arena *storage, pfw_sort_value *value,
                                                        pfw_error *error)
{
    *value = (pfw_sort_value){.cell = cell, .scale = vector->scale};
    if (!(vector->kinds & PFW_CELLS_TEXTS) || !pfw_cell_is_text(cell))
        return PFW_OK;
    return vector->texts->fetch(vector->texts, &value->cell, 1, &value->text, storage, error);
}

/* The value of each key in one row of a buffer. */
PFW_MUST_USE pfw_status pfw_sort_key_values(const pfw_sort_buffer *buffer, size_t row,
                                            pfw_arena *storage, pfw_sort_value *values,
                                            pfw_error *error);

/* The number that a value is, if it is one. Not for reals, nor for missing values. */
bool pfw_sort_value_number(pfw_type type, const pfw_sort_value *value, pfw_decimal *number);

/* Negative if a comes before b. */
int pfw_sort_compare(pfw_type type, bool is_descending, const pfw_sort_value *a,
                     const pfw_sort_value *b);

/* Whether the vector's cells, as integers, ascend with their values. */
static inline bool pfw_cells_are_ordered(pfw_type type, const pfw_vector *vector)
{
    if (!(vector->kinds & PFW_CELLS_TEXTS))
        return !pfw_type_is_real(type);
    return type == PFW_TYPE_TEXT && vector->texts->is_sorted;
}

/* Gives each row of a column an integer that ascends with its value, or PFW_MISSING. They last
 * until the buffer's scratch is cleared. Texts are compared once for each distinct one. */
PFW_MUST_USE pfw_status pfw_sort_rank(pfw_sort_buffer *buffer, size_t column,
                                      const pfw_cell **ranks, pfw_error *error);

#endif
