/* The operator that groups rows and aggregates them, exactly and in bounded memory. */
#ifndef PFW_EXEC_AGGREGATE_H
#define PFW_EXEC_AGGREGATE_H

#include "exec/operator.h"
#include "pfw/plan.h"

#define PFW_NO_COLUMN SIZE_MAX

/* Columns are places in the input. */
typedef struct {
    size_t column;
    int64_t bucket_ns; /* if above 0, the key is the column rounded down to a multiple of this */
    /* Of an argument, in a run with aggregated rows: their KEY_sum. Else PFW_NO_COLUMN. */
    size_t spread_column;
} pfw_group_key;

typedef struct {
    const char *name;
    pfw_aggregate_function function;
    size_t column; /* PFW_NO_COLUMN for count; ts for an aggregate over time */
    /* dur for one over time. Of an argument, in a run with aggregated rows: what they record in
     * its place, which is KEY_min for min, KEY_max for max and else KEY_sum. Else PFW_NO_COLUMN. */
    size_t second_column;
    size_t size_column;  /* only for bandwidth */
    uint64_t percentile; /* as in sketch/percentile.h */
    bool is_approximate; /* a percentile of values that are moved to the middles of sketch bins */
    const struct pfw_measure *measure; /* NULL, but in the calls that the operator makes itself */
} pfw_aggregate_call;

typedef struct {
    const pfw_group_key *keys;
    size_t key_count;
    const pfw_aggregate_call *calls;
    size_t call_count;
    const pfw_selection *selection; /* to whose windows events are clipped; may be NULL */
} pfw_grouping;

static inline bool pfw_aggregate_is_over_time(pfw_aggregate_function function)
{
    return function == PFW_AGGREGATE_BUSY || function >= PFW_AGGREGATE_PEAK;
}

pfw_type pfw_aggregate_type(pfw_aggregate_function function, pfw_type operand);

/* A column of the output: the keys, then the calls. */
pfw_plan_column pfw_grouping_column(const pfw_grouping *grouping, pfw_schema input, size_t at);

/* Its output is the keys, then the aggregates, a row for each group in no order; with no key there
 * is one row, even of no input. It adds to the stats' groups, left_out and estimated. The schema
 * and the grouping must outlive it. */
PFW_MUST_USE pfw_status pfw_aggregate_open(const pfw_execution *execution, pfw_schema input,
                                           const pfw_grouping *grouping, pfw_operator **opened,
                                           pfw_error *error);

#endif
