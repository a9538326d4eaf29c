/* What a number measures, and the types that results get. A plain number beside a time is
 * microseconds, as JSON prints times. */
#ifndef PFW_EXPR_KIND_H
#define PFW_EXPR_KIND_H

#include "base/clock.h"
#include "expr/arithmetic.h"

typedef enum {
    PFW_KIND_PLAIN, /* also a test, an argument and a text */
    PFW_KIND_TIME,
    PFW_KIND_SIZE,
    PFW_KIND_RATE,
    PFW_KIND_FREQUENCY,
    PFW_KIND_NONE /* such as that of a time over a size */
} pfw_kind;

pfw_kind pfw_kind_of(pfw_type type);

/* For a message: "a time", "a text". */
const char *pfw_type_noun(pfw_type type);

pfw_kind pfw_product_kind(pfw_type left, pfw_type right, bool divides);
pfw_type pfw_product_type(pfw_type left, pfw_type right, bool divides);

/* The type that holds the numbers of both. Two kinds that are not plain are PFW_USAGE. */
PFW_MUST_USE pfw_status pfw_common_type(pfw_type left, pfw_type right, pfw_type *common,
                                        pfw_error *error);

/* Brings a vector to such a common type, or any number to a real type as JSON prints it. */
PFW_MUST_USE pfw_status pfw_convert(const pfw_evaluation *evaluation, pfw_vector *vector,
                                    pfw_type from, pfw_type to);

/* Rounds the result of exact arithmetic, or with is_real of real, to whole exact numbers. */
PFW_MUST_USE pfw_status pfw_make_whole(const pfw_evaluation *evaluation, pfw_vector *vector,
                                       bool is_real);

/* pfw_exact_apply or pfw_real_apply, with a constant on the right. */
PFW_MUST_USE pfw_status pfw_apply_integer(const pfw_evaluation *evaluation, bool is_real,
                                          pfw_operation operation, pfw_vector *left, int64_t right);

#endif
