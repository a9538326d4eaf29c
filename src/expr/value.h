/* An expression that gives a value, bound to the columns of a batch.
 *
 * To add a function: give it a pfw_op and a constructor in typed.h, and an entry in the table of
 * value.c, with its result's type and its loop over vectors. */
#ifndef PFW_EXPR_VALUE_H
#define PFW_EXPR_VALUE_H

#include "expr/batch.h"
#include "expr/expression.h"

typedef struct pfw_value {
    const pfw_expression *expression;
    pfw_type type;
    size_t column; /* of PFW_OP_COLUMN */
    struct pfw_value *operands;
    size_t operand_count;
} pfw_value;

/* Finds a column's place and type, or says why there is none. */
typedef struct {
    pfw_status (*find)(const void *context, const char *name, size_t *column, pfw_type *type,
                       pfw_error *error);
    const void *context;
} pfw_column_finder;

/* The value lasts as long as the expression and the storage. */
PFW_MUST_USE pfw_status pfw_value_bind(pfw_value *value, const pfw_expression *expression,
                                       const pfw_column_finder *columns, pfw_arena *storage,
                                       pfw_error *error);

/* The result lasts as long as the batch. */
PFW_MUST_USE pfw_status pfw_value_evaluate(const pfw_value *value, pfw_batch *batch,
                                           pfw_vector *result, pfw_error *error);

#endif
