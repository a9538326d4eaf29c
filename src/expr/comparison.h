/* A comparison of a field with a typed word, as a plain test. */
#ifndef PFW_EXPR_COMPARISON_H
#define PFW_EXPR_COMPARISON_H

#include "expr/builder.h"

enum {
    PFW_UNEQUAL = PFW_LESS | PFW_GREATER | PFW_UNORDERED
};

static inline bool pfw_is_ordering(unsigned orders)
{
    return orders != PFW_EQUAL && orders != PFW_UNEQUAL;
}

typedef struct {
    pfw_field field;
    unsigned orders;
    pfw_bytes value;
    bool is_quoted;
} pfw_comparison;

/* A usage error is about the value. */
PFW_MUST_USE pfw_status pfw_build_comparison(pfw_builder *builder, const pfw_comparison *comparison,
                                             pfw_expression **node, pfw_error *error);

/* The usage error of comparing an argument with a typed time. */
PFW_MUST_USE pfw_status pfw_refuse_time(pfw_error *error);

#endif
