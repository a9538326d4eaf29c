/* An expression that gives a value, bound to the columns of a batch. See function.h for calls. */
#ifndef PFW_EXPR_VALUE_H
#define PFW_EXPR_VALUE_H

#include "expr/arithmetic.h"
#include "expr/batch.h"
#include "expr/expression.h"

typedef struct pfw_value {
    const pfw_expression *expression;
    pfw_type type;
    size_t column; /* of PFW_OP_COLUMN */
    struct pfw_value *operands;
    size_t operand_count;
    struct pfw_text_results *results; /* of a call that reads or gives texts; threads share them */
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

/* Frees what evaluating has cached. No vector of the value may be read after this. */
void pfw_value_release(const pfw_value *value);

/* The result lasts as long as the batch. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_value_evaluate(const pfw_value *value, pfw_batch *batch,
                                           pfw_vector *result, pfw_error *error);

/* The same in a scratch of the caller's. columns may be NULL, or give the batch's column for each
 * that the finder gave. */
PFW_MUST_USE pfw_status pfw_value_evaluate_in(const pfw_frame *frame, const pfw_value *value,
                                              pfw_batch *batch, const size_t *columns,
                                              pfw_vector *result);

/* What a value may be on some events. */
typedef struct {
    bool is_known; /* else it may be anything, and ends is not set */
    bool may_be_missing;
    pfw_vector ends; /* the least and the most number; or constant, with any cell */
} pfw_range;

#define PFW_ANYTHING ((pfw_range){.may_be_missing = true})

static inline bool pfw_range_is_single(const pfw_range *range)
{
    return range->is_known && range->ends.is_constant && !range->may_be_missing;
}

static inline bool pfw_range_is_missing(const pfw_range *range)
{
    return range->is_known && range->ends.is_constant && range->ends.cells[0] == PFW_MISSING;
}

/* Of exact numbers with no scale. Both ends may be PFW_MISSING; other ends that are no numbers give
 * PFW_ANYTHING. */
PFW_MUST_USE pfw_status pfw_range_between(const pfw_frame *frame, pfw_bounds ends,
                                          bool may_be_missing, pfw_range *range);

/* Of a test: whether it may hold, and whether it may be false or missing. */
bool pfw_range_may_hold(const pfw_range *range);
bool pfw_range_may_fail(const pfw_range *range);

typedef struct {
    pfw_status (*find)(const void *context, const pfw_frame *frame, size_t column,
                       pfw_range *range);
    const void *context;
} pfw_column_ranges;

/* The frame's count does not matter. */
PFW_MUST_USE pfw_status pfw_value_range(const pfw_frame *frame, const pfw_value *value,
                                        const pfw_column_ranges *columns, pfw_range *range);

#endif
