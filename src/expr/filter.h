/* A selection bound to a run, ready to judge summaries (verdict.h) and rows (row_filter.h). */
#ifndef PFW_EXPR_FILTER_H
#define PFW_EXPR_FILTER_H

#include "base/array.h"
#include "base/number.h"
#include "expr/expression.h"
#include "index/format/record.h"

/* An aggregated row cannot answer every test. With this order, and is min and or is max. */
typedef enum {
    PFW_FALSE,
    PFW_UNKNOWN,
    PFW_TRUE,
} pfw_truth;

/* Of a comparison that wants some orders, on calls whose values could stand in any of others. */
static inline pfw_truth pfw_orders_truth(unsigned wanted, unsigned possible)
{
    unsigned passing = wanted & possible;

    return !passing ? PFW_FALSE : passing == possible ? PFW_TRUE : PFW_UNKNOWN;
}

typedef struct {
    const char *text;
    size_t length;
    bool is_glob; /* it matches as a glob too */
} pfw_pattern;

typedef struct pfw_test {
    pfw_op op;
    const pfw_expression *expression;
    struct pfw_test *children; /* the cheapest first, or the two sides of PFW_OP_FIELDS */
    size_t child_count;
    unsigned cost;

    pfw_field_id field; /* start is turned into ts */
    pfw_bounds range;
    size_t number; /* among the tests of a text or an argument */
    pfw_pattern *patterns;
    size_t pattern_count;

    /* Of an argument, and the value that it is compared with. */
    pfw_bytes key;
    bool is_number;
    pfw_decimal value;
    pfw_bounds around_value;
    uint64_t value_hash;
    pfw_bytes spelling; /* what a line must hold if the argument equals the value; may be empty */
    pfw_bytes spread_keys[2]; /* KEY_min and KEY_max, which an aggregated row has in its place */
} pfw_test;

/* Empty when zeroed. */
typedef struct {
    pfw_test root;
    PFW_ARRAY(const pfw_test *) numbered;
    unsigned fields; /* a bit for each pfw_field_id that it tests */
    bool counters;
    int window_rule; /* a pfw_window_rule, set before binding; it flips under a negation */
    const pfw_texts *texts;
    pfw_arena storage;
} pfw_filter;

#define PFW_FIELD_BIT(id) (1U << (id))

PFW_MUST_USE pfw_status pfw_filter_bind(pfw_filter *filter, pfw_run *run,
                                        const pfw_selection *selection, pfw_error *error);
void pfw_filter_free(pfw_filter *filter);

/* One thread's record of the texts that regexes and globs have been tried on. Empty when zeroed. */
typedef struct {
    PFW_ARRAY(struct pfw_test_memo) by_test;
    pfw_buffer text;
    pfw_buffer digits;
    pfw_regex_matcher *matcher;
    bool failed;             /* some result is wrong: memory was short, or a regex failed */
    pfw_status regex_status; /* of the first that failed */
    pfw_error regex_error;
} pfw_memo;

void pfw_memo_free(pfw_memo *memo);

/* PFW_OK if every result so far is right. */
PFW_MUST_USE pfw_status pfw_memo_status(const pfw_memo *memo, pfw_error *error);

/* For a test that compares, matches or lists. */
bool pfw_test_cell(const pfw_filter *filter, const pfw_test *test, pfw_cell cell, pfw_memo *memo);
bool pfw_test_digits(const pfw_test *test, int64_t integer, pfw_memo *memo);
bool pfw_test_text(const pfw_test *test, pfw_bytes text, pfw_memo *memo);

/* For a test of an argument, and calls of which only its least and most value are known. */
pfw_truth pfw_test_spread(const pfw_test *test, pfw_bytes least, pfw_bytes most, pfw_memo *memo);

/* For a test of an argument, and a cell that is an integer or missing. */
static inline bool pfw_test_integer(const pfw_test *test, pfw_cell cell, pfw_memo *memo)
{
    pfw_bounds value = test->around_value;
    bool is_present = cell != PFW_MISSING;

    if (test->op == PFW_OP_HAS)
        return is_present;
    if (test->op == PFW_OP_COMPARE && test->is_number && value.most < INT64_MAX) {
        unsigned order = (cell < value.most) * PFW_LESS | (cell > value.least) * PFW_GREATER;

        return is_present & ((test->expression->orders & (order ? order : PFW_EQUAL)) != 0);
    }
    return is_present && pfw_test_digits(test, cell, memo);
}

#endif
