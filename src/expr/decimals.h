/* Exact arithmetic a row at a time, for numbers that no cell can hold. */
#ifndef PFW_EXPR_DECIMALS_H
#define PFW_EXPR_DECIMALS_H

#include "expr/arithmetic.h"

/* One row's value. It is missing if it is no number and the text has no data. */
typedef struct {
    bool is_number;
    pfw_decimal number;
    pfw_bytes text; /* of a cell that is one */
} pfw_scalar;

static inline pfw_scalar pfw_scalar_of_text(pfw_bytes text)
{
    pfw_scalar scalar = {.text = text.data ? text : PFW_LITERAL("")};

    scalar.is_number = pfw_decimal_parse(text, &scalar.number);
    return scalar;
}

/* One for each cell of an exact vector, or of one of texts. */
PFW_MUST_USE pfw_status pfw_scalars_read(const pfw_evaluation *evaluation, const pfw_vector *vector,
                                         pfw_scalar **scalars);

/* Makes a vector with no scale. is_constant must be set before, and stays. */
PFW_MUST_USE pfw_status pfw_scalars_write(const pfw_evaluation *evaluation,
                                          const pfw_scalar *scalars, pfw_vector *vector);

/* As pfw_exact_apply. Past 37 digits a sum or product goes through doubles, and the rest are
 * missing. */
PFW_MUST_USE pfw_status pfw_decimals_apply(const pfw_evaluation *evaluation,
                                           pfw_operation operation, pfw_vector *left,
                                           const pfw_vector *right);

/* The nearest, or an infinity. */
double pfw_decimal_to_real(pfw_decimal number);

#endif
