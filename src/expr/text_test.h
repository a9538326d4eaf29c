/* A filter's tests that compare, match or list, on one text. */
#ifndef PFW_EXPR_TEXT_TEST_H
#define PFW_EXPR_TEXT_TEST_H

#include "expr/filter.h"
#include "expr/memo.h"

/* NULL if memory is short. */
pfw_test_memo *pfw_memo_of(pfw_memo *memo, const pfw_test *test);

bool pfw_test_text(const pfw_test *test, pfw_bytes text, pfw_memo *memo);

/* Sets for each text whether it may pass, if that is much quicker to tell; else true. */
void pfw_test_screen(const pfw_test *test, const pfw_bytes *texts, size_t count, bool *may_pass);

/* As pfw_test_text for a cell of the run's pool, and remembered. */
bool pfw_test_cell(const pfw_filter *filter, const pfw_test *test, pfw_cell cell, pfw_memo *memo);

/* For a test of an argument, and calls of which only its least and most value are known. */
pfw_truth pfw_test_spread(const pfw_test *test, pfw_bytes least, pfw_bytes most, pfw_memo *memo);

#endif
