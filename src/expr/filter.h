/* A selection bound to a run, ready to test batches (evaluate.h) and summaries. */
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

/* Each event's truth lies between these. */
typedef struct {
    unsigned char least;
    unsigned char most;
} pfw_truth_bounds;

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
    /* Of a glob: plain bytes that every match ends with, or else starts with. */
    pfw_bytes literal;
    bool literal_ends;
} pfw_pattern;

typedef struct pfw_test {
    pfw_op op;
    const pfw_expression *expression;
    struct pfw_test *children; /* the cheapest first, or the fields that PFW_OP_FIELDS reads */
    size_t child_count;
    unsigned cost;

    pfw_field_id field; /* start is turned into ts, and any field of any type into an argument */
    size_t column;      /* among the filter's */
    size_t end_column;  /* for PFW_OP_RUNNING */
    pfw_bounds range;
    size_t number; /* among the tests of a text or an argument */
    pfw_pattern *patterns;
    size_t pattern_count;
    const struct pfw_value *value; /* of a computed test; its columns are the filter's */

    /* Of an argument, and the value that it is compared with. */
    bool is_number;
    pfw_decimal number_value;
    pfw_bounds around_value;
    bool has_hash; /* bloom filters would hold the value, under value_hash */
    uint64_t value_hash;
    size_t spread_columns[2]; /* KEY_min and KEY_max, which an aggregated row has in its place */
} pfw_test;

/* The paths of the run's dictionary that pass a test of file. */
typedef struct {
    uint64_t *bits; /* by number; NULL for a test of another field */
    uint64_t count;
    const bool *base_batches; /* whether the extents of each may use one */
} pfw_passing_paths;

static inline bool pfw_path_passes(const pfw_passing_paths *passing, size_t number)
{
    return passing->bits[number / 64] >> number % 64 & 1;
}

/* Empty when zeroed. */
typedef struct {
    pfw_test root;
    PFW_ARRAY(const pfw_test *) numbered;
    pfw_field_set fields;         /* that it tests */
    PFW_ARRAY(pfw_field) columns; /* the distinct fields that its tests read */
    pfw_dictionary column_names;
    PFW_ARRAY(const struct pfw_value *) values;
    int64_t origin_ns; /* what start counts from */
    unsigned depth;    /* of its tree */
    bool uses_blooms;
    bool counters;
    int window_rule; /* a pfw_window_rule, set before binding; it flips under a negation */
    const pfw_texts *texts;
    pfw_passing_paths *passing_paths; /* by test number; only a scan sets them */
    pfw_arena storage;
} pfw_filter;

PFW_MUST_USE pfw_status pfw_filter_bind(pfw_filter *filter, pfw_run *run,
                                        const pfw_selection *selection, pfw_error *error);
void pfw_filter_free(pfw_filter *filter);

/* Of a computed test: the child that reads this column of the filter. */
static inline const pfw_test *pfw_test_reading(const pfw_test *test, size_t column)
{
    const pfw_test *read = test->children;

    while (read->column != column)
        read++;
    return read;
}

/* The truth of a range test on calls whose values lie within the bounds; PFW_UNKNOWN if some could
 * pass and some fail. */
pfw_truth pfw_range_truth(const pfw_test *test, pfw_bounds values);

/* A failed call has no size, though its aggregated row's sizes start at 0 for it. */
bool pfw_may_hide_failures(pfw_field_id field, int64_t least, unsigned flags);

/* As pfw_range_truth, for calls of a series with these flags, some of which may lack the field. */
pfw_truth pfw_calls_truth(const pfw_test *test, pfw_bounds values, unsigned flags);

#endif
