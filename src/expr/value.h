/* An expression that gives a value, bound to the columns of a batch. See function.h for calls. */
#ifndef PFW_EXPR_VALUE_H
#define PFW_EXPR_VALUE_H

#include "expr/batch.h"
#include "expr/function.h"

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

/* Frees what evaluating has cached. No vector of the value may be read after this. */
void pfw_value_release(const pfw_value *value);

/* The result lasts as long as the batch. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_value_evaluate(const pfw_value *value, pfw_batch *batch,
                                           pfw_vector *result, pfw_error *error);

/* The same in a scratch of the caller's. columns may be NULL, or give the batch's column for each
 * that the finder gave. */
PFW_MUST_USE pfw_status pfw_value_evaluate_in(const pfw_evaluation *evaluation,
                                              const pfw_value *value, pfw_batch *batch,
                                              const size_t *columns, pfw_vector *result);

typedef struct {
    pfw_status (*find)(const void *context, const pfw_evaluation *evaluation, size_t column,
                       pfw_range *range);
    const void *context;
} pfw_column_ranges;

/* The evaluation's count does not matter. */
PFW_MUST_USE pfw_status pfw_value_range(const pfw_evaluation *evaluation, const pfw_value *value,
                                        const pfw_column_ranges *columns, pfw_range *range);

#endif
