/* Numbers as they are typed in an expression, whose meaning may depend on what stands beside them.
 */
#ifndef PFW_EXPR_LITERAL_H
#define PFW_EXPR_LITERAL_H

#include "expr/builder.h"

#define PFW_PER_SECOND "/s"

typedef enum {
    PFW_AS_TERM,   /* of a sum or a quotient, or a choice */
    PFW_AS_FACTOR, /* so it is not of the other side's kind */
    PFW_AS_BOUND,  /* in a comparison, so it is exact */
} pfw_literal_role;

/* With a digit, after at most a sign and a point. */
bool pfw_starts_like_number(pfw_bytes word);

typedef enum {
    PFW_NOT_A_NUMBER,
    PFW_NO_UNIT,
    PFW_UNIT_OF_SIZE, /* or of a count, as k is */
    PFW_UNIT_OF_TIME,
    PFW_UNIT_OF_RATE,
} pfw_literal_unit;

pfw_literal_unit pfw_literal_unit_of(pfw_bytes word);

/* beside is the type of the other operand; PFW_TYPE_COUNT if there is none. */
PFW_MUST_USE pfw_status pfw_build_literal(pfw_builder *builder, pfw_bytes word, pfw_type beside,
                                          pfw_literal_role role, pfw_expression **node,
                                          pfw_error *error);

#endif
