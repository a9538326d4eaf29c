/* The language of --where, on the fields of events. */
#ifndef PFW_EXPR_WHERE_H
#define PFW_EXPR_WHERE_H

#include "expr/parse.h"

PFW_MUST_USE static inline pfw_status pfw_where_parse(pfw_builder *builder, const char *expression,
                                                      pfw_expression **node, pfw_error *error)
{
    return pfw_parse_test(builder, expression, NULL, node, error);
}

#endif
