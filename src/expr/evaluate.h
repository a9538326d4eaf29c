/* Runs a bound filter on a batch, a test at a time over whole vectors. */
#ifndef PFW_EXPR_EVALUATE_H
#define PFW_EXPR_EVALUATE_H

#include "expr/batch.h"
#include "expr/text_test.h"

typedef struct {
    const pfw_filter *filter;
    pfw_memo *memo;
    const pfw_integer_kernels *kernels;
    const size_t *columns; /* the batch's column for each of the filter's */
    /* May be NULL. What is known of a test on all the rows, so that it need not be run. */
    pfw_truth_bounds (*bounds)(void *context, const pfw_test *test);
    void *context;
    bool only_counts; /* the batch then gets its count, and is of no other use */
} pfw_evaluator;

/* Narrows the batch to the rows that pass. Adds to left_out the calls of the aggregated rows that
 * cannot tell. */
PFW_MUST_USE pfw_status pfw_evaluate(const pfw_evaluator *evaluator, pfw_batch *batch,
                                     uint64_t *left_out, pfw_error *error);

/* Its leaves. Each sets a pfw_truth for each row. */

PFW_MUST_USE pfw_status pfw_evaluate_field(const pfw_evaluator *evaluator, const pfw_test *test,
                                           pfw_batch *batch, unsigned char *truths,
                                           pfw_error *error);
PFW_MUST_USE pfw_status pfw_evaluate_computed(const pfw_evaluator *evaluator, const pfw_test *test,
                                              pfw_batch *batch, unsigned char *truths,
                                              pfw_error *error);

#endif
