/* An expression as bytes, for another process of the same program. */
#ifndef PFW_EXPR_EXPRESSION_WIRE_H
#define PFW_EXPR_EXPRESSION_WIRE_H

#include "base/wire.h"
#include "expr/builder.h"

void pfw_expression_put(pfw_buffer *out, const pfw_expression *node);

/* NULL after a failure, which the builder keeps. */
pfw_expression *pfw_expression_get(pfw_wire *in, pfw_builder *builder);

#endif
