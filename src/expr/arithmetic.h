/* Arithmetic on whole vectors of numbers, which are exact or real. It knows nothing of units.
 *
 * An exact vector has scaled integers, and as texts the numbers that no cell can hold. Its other
 * texts count as missing. A real vector has doubles, as in pfw_cell_real. */
#ifndef PFW_EXPR_ARITHMETIC_H
#define PFW_EXPR_ARITHMETIC_H

#include "base/error.h"
#include "expr/vector.h"

/* The rows that are being computed. Results last as long as the scratch. */
typedef struct {
    size_t count;
    pfw_arena *scratch;
    pfw_error *error;
} pfw_evaluation;

#define PFW_EVALUATION_ROOM(evaluation, pointer, count)                                            \
    (((pointer) = pfw_arena_room((evaluation)->scratch, (count), sizeof *(pointer)))               \
         ? PFW_OK                                                                                  \
         : pfw_fail_memory((evaluation)->error))

static inline size_t pfw_evaluation_cells(const pfw_evaluation *evaluation,
                                          const pfw_vector *vector)
{
    return vector->is_constant ? 1 : evaluation->count;
}

typedef enum {
    /* Below these, an operation is a set of orders, and gives 1 if the operands stand in one. */
    PFW_ADD = 16,
    PFW_SUBTRACT,
    PFW_MULTIPLY,
    PFW_REMAINDER, /* with the sign of the left */
    /* To a whole number: half away from zero, or down. A real is only divided by 1 in this way. */
    PFW_DIVIDE_ROUNDED,
    PFW_DIVIDE_DOWN,
    PFW_ABSOLUTE, /* of the left */
    /* Only for reals. */
    PFW_DIVIDE,
    PFW_LOG2, /* of the left */
} pfw_operation;

/* A constant vector that borrows the cell, which is missing or a number. */
pfw_vector pfw_vector_constant(const pfw_cell *cell);

/* Each of these replaces its first vector by the result. */

PFW_MUST_USE pfw_status pfw_exact_apply(const pfw_evaluation *evaluation, pfw_operation operation,
                                        pfw_vector *left, pfw_vector right);
PFW_MUST_USE pfw_status pfw_real_apply(const pfw_evaluation *evaluation, pfw_operation operation,
                                       pfw_vector *left, pfw_vector right);

/* Leaves only texts that spell numbers, and usually none. */
PFW_MUST_USE pfw_status pfw_exact_drop_words(const pfw_evaluation *evaluation, pfw_vector *vector);

/* Gives them all one scale. Numbers that do not fit it become texts; other texts stay. */
PFW_MUST_USE pfw_status pfw_exact_align(const pfw_evaluation *evaluation, pfw_vector *vectors,
                                        size_t count);

/* To the nearest double. */
PFW_MUST_USE pfw_status pfw_exact_to_real(const pfw_evaluation *evaluation, pfw_vector *vector);

/* Rounds by PFW_DIVIDE_ROUNDED or PFW_DIVIDE_DOWN. Past 37 digits a result is missing. */
PFW_MUST_USE pfw_status pfw_real_to_exact(const pfw_evaluation *evaluation, pfw_operation rounding,
                                          pfw_vector *vector);

/* Whether it has only whole numbers that a double holds. */
bool pfw_exact_is_small(const pfw_vector *vector);

/* The real quotient of two such vectors, in one pass. Per second, the right is in nanoseconds. */
PFW_MUST_USE pfw_status pfw_small_divide(const pfw_evaluation *evaluation, bool is_per_second,
                                         pfw_vector *left, pfw_vector right);

#endif
