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
    PFW_MAX_OPERATIONS = 256, /* each takes room for a vector */
    PFW_MAX_VIEW_BYTES = 1 << 20,
    PFW_MAX_VIEW_DEPTH = 16
};

/* Empty when zeroed. */
typedef struct {
    pfw_arena storage;
    size_t test_count;
    PFW_ARRAY(pfw_regex *) regexes;
    PFW_ARRAY(pfw_dictionary *) sets;
    pfw_status status; /* of the first call that failed and has no status to return */
    pfw_error error;
} pfw_builder;

void pfw_builder_free(pfw_builder *builder);

/* The failure that it keeps. A NULL builder is one that memory was too short for. */
PFW_MUST_USE pfw_status pfw_builder_status(const pfw_builder *builder, pfw_error *error);

/* A copy that lasts as long as the builder. NULL for NULL, and after any failure. */
const char *pfw_builder_copy(pfw_builder *builder, const char *text);

/* Nodes that are to be joined by AND or OR. Empty when zeroed. */
typedef struct {
    pfw_expression *first;
    pfw_expression *last;
} pfw_terms;

void pfw_terms_add(pfw_terms *terms, pfw_expression *term);

/* A copy of the model, and of its text. */
PFW_MUST_USE pfw_status pfw_build_copy(pfw_builder *builder, pfw_expression model,
                                       pfw_expression **node, pfw_error *error);

/* The same for what a user typed, which counts against PFW_MAX_TESTS. */
PFW_MUST_USE pfw_status pfw_build_node(pfw_builder *builder, pfw_expression model,
                                       pfw_expression **node, pfw_error *error);

/* The same, added to terms. */
PFW_MUST_USE pfw_status pfw_build_term(pfw_builder *builder, pfw_expression model, pfw_terms *terms,
                                       pfw_error *error);

/* The terms under op, or the only one of them. */
PFW_MUST_USE pfw_status pfw_build_join(pfw_builder *builder, pfw_op op, const pfw_terms *terms,
                                       pfw_expression **node, pfw_error *error);

/* The regex lasts as long as the builder. */
PFW_MUST_USE pfw_status pfw_builder_compile(pfw_builder *builder, pfw_bytes pattern,
                                            const pfw_regex **regex, pfw_error *error);

/* The same for what a user typed, which counts against PFW_MAX_REGEXES. */
PFW_MUST_USE pfw_status pfw_builder_compile_typed(pfw_builder *builder, pfw_bytes pattern,
                                                  const pfw_regex **regex, pfw_error *error);

PFW_MUST_USE pfw_status pfw_build_set(pfw_builder *builder, const pfw_bytes *texts, size_t count,
                                      const pfw_dictionary **set, pfw_error *error);

#endif
