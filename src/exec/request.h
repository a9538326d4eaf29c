/* A query with its lists parsed: the fields to read, the cells of a row, and the rows' order. */
#ifndef PFW_EXEC_REQUEST_H
#define PFW_EXEC_REQUEST_H

#include "base/array.h"
#include "exec/order.h"
#include "expr/field.h"
#include "pfw/query.h"

#define PFW_NO_FIELD SIZE_MAX

typedef enum {
    PFW_FUNCTION_COUNT,
    PFW_FUNCTION_BUSY,
    PFW_FUNCTION_SUM,
    PFW_FUNCTION_MIN,
    PFW_FUNCTION_MAX,
    PFW_FUNCTION_MEAN,
    PFW_FUNCTION_STDDEV,
    PFW_FUNCTION_DISTINCT,
    PFW_FUNCTION_PERCENTILE,
} pfw_function;

/* What is kept for each group. Aggregates that need the same share it. */
typedef enum {
    PFW_KEEP_CALLS,
    PFW_KEEP_SUM,
    PFW_KEEP_SQUARES,
    PFW_KEEP_LEAST,
    PFW_KEEP_MOST,
    PFW_KEEP_VALUES,
    PFW_KEEP_BINS, /* values, each moved to the middle of its sketch bin */
    PFW_KEEP_INTERVALS,
} pfw_keeping;

typedef struct {
    pfw_keeping keeps;
    size_t field; /* PFW_NO_FIELD for calls, and ts for intervals */
    /* dur for intervals. For an argument, what aggregated rows record in its place: KEY_sum,
     * KEY_min or KEY_max. Else PFW_NO_FIELD. */
    size_t companion;
} pfw_measure;

typedef struct {
    pfw_function function;
    size_t measure;
    uint64_t percentile;
} pfw_aggregate;

/* A row of events has a cell for each field. A row of groups has its keys, then its aggregates. */
typedef struct {
    const pfw_query *query;
    bool is_grouped;
    bool has_aggregated_rows;
    uint64_t limit; /* UINT64_MAX for none */
    PFW_ARRAY(pfw_field) fields;
    PFW_ARRAY(size_t) keys; /* fields; the first is start if there are buckets */
    /* Fields: for each key that is an argument, the KEY_sum of rows that fit no one group. */
    PFW_ARRAY(size_t) key_spreads;
    PFW_ARRAY(pfw_measure) measures;
    PFW_ARRAY(pfw_aggregate) aggregates;
    PFW_ARRAY(pfw_column) columns; /* one for each cell of a row; no cells */
    PFW_ARRAY(size_t) shown;       /* columns */
    PFW_ARRAY(pfw_sort_key) order;
    pfw_arena storage;
} pfw_request;

/* The query must outlive the request. Free it after a failure too. */
PFW_MUST_USE pfw_status pfw_request_parse(pfw_request *request, const pfw_query *query,
                                          bool has_aggregated_rows, pfw_error *error);
void pfw_request_free(pfw_request *request);

/* The field's place in request->fields, new or old. */
PFW_MUST_USE pfw_status pfw_request_field(pfw_request *request, pfw_bytes name, size_t *field,
                                          pfw_error *error);

/* The same for the argument KEY_suffix, which aggregated rows record in place of KEY. */
PFW_MUST_USE pfw_status pfw_request_companion(pfw_request *request, pfw_field argument,
                                              const char *suffix, size_t *field, pfw_error *error);

/* The column of an aggregate, new or old, written as "p99:dur" or as "p99_dur". */
PFW_MUST_USE pfw_status pfw_request_aggregate(pfw_request *request, pfw_bytes word, size_t *column,
                                              pfw_error *error);

/* Whether the word starts with the name of an aggregate. */
bool pfw_names_aggregate(pfw_bytes word);

/* The place of the column with this name, or the number of columns. */
size_t pfw_request_find(const pfw_request *request, pfw_bytes name);

#endif
