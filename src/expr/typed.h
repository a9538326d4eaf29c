/* Expressions from values, with no text to parse. A column is named as a field ("dur", "args.ret"),
 * or as an earlier step of a plan named it. Texts are copied, and a node can be used many times.
 *
 * A failure gives NULL and is kept in the builder. Every call accepts NULL, so calls can nest. */
#ifndef PFW_EXPR_TYPED_H
#define PFW_EXPR_TYPED_H

#include "expr/builder.h"

/* Values. */
const pfw_expression *pfw_expr_column(pfw_builder *builder, const char *column);
/* The same for a field of events, which may be dir or ext too. */
const pfw_expression *pfw_expr_field(pfw_builder *builder, const char *name);
const pfw_expression *pfw_expr_integer(pfw_builder *builder, pfw_type type, int64_t integer);
const pfw_expression *pfw_expr_bucket(pfw_builder *builder, const pfw_expression *value,
                                      int64_t width);

/* Tests. */
const pfw_expression *pfw_expr_has(pfw_builder *builder, const char *column);
const pfw_expression *pfw_expr_is(pfw_builder *builder, const char *column, pfw_bytes text);

/* Both ends are included; INT64_MIN and INT64_MAX leave one open. In nanoseconds or bytes. */
const pfw_expression *pfw_expr_between(pfw_builder *builder, const char *column, int64_t least,
                                       int64_t most);

/* A column of texts is one of these. Any number of them costs one hash lookup. */
const pfw_expression *pfw_expr_in(pfw_builder *builder, const char *column, const pfw_bytes *texts,
                                  size_t count);

/* The event starts in [from_ns, to_ns), or is running at from_ns. The column is ts or start. */
const pfw_expression *pfw_expr_during(pfw_builder *builder, const char *column, int64_t from_ns,
                                      int64_t to_ns);

const pfw_expression *pfw_expr_not(pfw_builder *builder, const pfw_expression *test);
const pfw_expression *pfw_expr_and(pfw_builder *builder, const pfw_expression *first,
                                   const pfw_expression *second);
const pfw_expression *pfw_expr_or(pfw_builder *builder, const pfw_expression *first,
                                  const pfw_expression *second);

/* PFW_OP_AND or PFW_OP_OR of any number of tests. */
const pfw_expression *pfw_expr_join(pfw_builder *builder, pfw_op op,
                                    const pfw_expression *const *tests, size_t count);

/* Makes tests that last as long as the selection. */
pfw_builder *pfw_selection_builder(pfw_selection *selection);

/* ANDs a test of fields with the selection, or gives its builder's failure. pfw_selection_save does
 * not write it. */
PFW_MUST_USE pfw_status pfw_selection_require(pfw_selection *selection, const pfw_expression *test,
                                              pfw_error *error);

/* The same for a test of a plan's own columns. No scan can use the selection then. */
PFW_MUST_USE pfw_status pfw_selection_require_columns(pfw_selection *selection,
                                                      const pfw_expression *test, pfw_error *error);

/* It selects counter samples from now on, not events. */
void pfw_selection_take_counters(pfw_selection *selection);

#endif
