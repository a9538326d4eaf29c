/* The language of --where:
 *
 *     any  = all {"or" all}
 *     all  = term {"and" term}
 *     term = "not" term | "(" any ")" | "has" "(" FIELD ")"
 *          | FIELD ("==" | "!=" | "<" | "<=" | ">" | ">=" | "~" | "!~") VALUE
 *          | FIELD ["not"] "in" "(" VALUE {"," VALUE} ")"
 *
 * A VALUE may name a field, except after ~ and !~: see comparison.c.
 */
#ifndef PFW_EXPR_WHERE_H
#define PFW_EXPR_WHERE_H

#include "expr/builder.h"

/* A usage error shows the expression with a mark under the bad word. */
PFW_MUST_USE pfw_status pfw_where_parse(pfw_builder *builder, const char *expression,
                                        pfw_expression **node, pfw_error *error);

#endif
