/* Making expressions: nodes that are freed together, within the limits of a selection. */
#ifndef PFW_EXPR_BUILDER_H
#define PFW_EXPR_BUILDER_H

#include "base/array.h"
#include "base/error.h"
#include "expr/expression.h"

/* As stated under LIMITS in pfw-query(1). */
enum {
    PFW_MAX_TESTS = 10000,
    PFW_MAX_REGEXES = 100,
    PFW_MAX_WHERE_BYTES = 128 << 10,
    PFW_MAX_WHERE_DEPTH = 64,
    PFW_MAX_VIEW_BYTES = 1 << 20,
    PFW_MAX_VIEW_DEPTH = 16
};

/* Empty when zeroed. */
typedef struct {
    pfw_arena storage;
    size_t test_count;
    PFW_ARRAY(pfw_regex *) regexes;
} pfw_builder;

void pfw_builder_free(pfw_builder *builder);

/* Nodes that are to be joined by AND or OR. Empty when zeroed. */
typedef struct {
    pfw_expression *first;
    pfw_expression *last;
} pfw_terms;

void pfw_terms_add(pfw_terms *terms, pfw_expression *term);

/* A copy of the model, and of its text. */
PFW_MUST_USE pfw_status pfw_build_node(pfw_builder *builder, pfw_expression model,
                                       pfw_expression **node, pfw_error *error);

/* The same, added to terms. */
PFW_MUST_USE pfw_status pfw_build_term(pfw_builder *builder, pfw_expression model, pfw_terms *terms,
                                       pfw_error *error);

/* The terms under op, or the only one of them. */
PFW_MUST_USE pfw_status pfw_build_join(pfw_builder *builder, pfw_op op, const pfw_terms *terms,
                                       pfw_expression **node, pfw_error *error);

PFW_MUST_USE pfw_status pfw_build_regex(pfw_builder *builder, pfw_field field, pfw_bytes pattern,
                                        pfw_expression **node, pfw_error *error);

#endif
