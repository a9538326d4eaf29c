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

typedef enum {
    PFW_READS_NOTHING,
    PFW_READS_VALUES,    /* of one column */
    PFW_READS_NUMBERS,   /* of one column, which must not be of texts */
    PFW_READS_INTERVALS, /* of events; over_time.h turns such a call into others */
} pfw_aggregate_input;

enum {
    PFW_MOST_STATES_A_CALL = 3
};

struct pfw_any_value;
struct pfw_finalizer;
struct pfw_fold;
struct pfw_holistic;

/* All that is particular to one aggregate function. The table of them is in aggregate/functions.c.
 */
typedef struct {
    const char *name; /* with no underscore, since that ends it in a column's name */
    pfw_aggregate_input reads;
    pfw_type (*type_rule)(pfw_type operand);
    pfw_type type; /* of the result, where there is no rule */
    /* What it keeps for each group; see layout.h. Calls that need an equal state share it. */
    const struct pfw_state_type *states[PFW_MOST_STATES_A_CALL];
    /* If what an aggregated row records answers it exactly: the ending of the key that stands in
     * for an argument there. If NULL, such a row counts at its mean, or is left out. */
    const char *recorded_suffix;
    bool is_count; /* so it is 0 of no values, and no value of the column */

    /* With states of a fixed size: sets the result of each of the finalizer's groups. */
    void (*finalize)(struct pfw_finalizer *finalizer, pfw_cell *cells);

    /* With the state PFW_STATE_VALUES: takes each distinct value of a group, in ascending order,
     * with how often it occurs. This and the next return false if memory is short. */
    bool (*fold)(struct pfw_fold *fold, const struct pfw_any_value *value, uint64_t weight);
    /* May be NULL. Gives the same result without sorting, from values that are in memory. */
    bool (*select)(struct pfw_holistic *holistic, pfw_cell *cell);
} pfw_aggregate_definition;

/* NULL past the last function. */
const pfw_aggregate_definition *pfw_aggregate_definition_of(pfw_aggregate_function function);

pfw_type pfw_aggregate_type(pfw_aggregate_function function, pfw_type operand);

static inline bool pfw_aggregate_is_over_time(pfw_aggregate_function function)
{
    return pfw_aggregate_definition_of(function)->reads == PFW_READS_INTERVALS;
}

static inline bool pfw_aggregate_needs_numbers(pfw_aggregate_function function)
{
    return pfw_aggregate_definition_of(function)->reads == PFW_READS_NUMBERS;
}

static inline bool pfw_aggregate_takes_column(pfw_aggregate_function function)
{
    return pfw_aggregate_needs_numbers(function) ||
           pfw_aggregate_definition_of(function)->reads == PFW_READS_VALUES;
}

typedef struct {
    const pfw_group_key *keys;
    size_t key_count;
    const pfw_aggregate_call *calls;
    size_t call_count;
    const pfw_selection *selection; /* to whose windows events are clipped; may be NULL */
} pfw_grouping;

/* A column of the output: the keys, then the calls. */
pfw_plan_column pfw_grouping_column(const pfw_grouping *grouping, pfw_schema input, size_t at);

/* Its output is the keys, then the aggregates, a row for each group in no order; with no key there
 * is one row, even of no input. It adds to the stats' groups, left_out and estimated. The schema
 * and the grouping must outlive it. */
PFW_MUST_USE pfw_status pfw_aggregate_open(const pfw_execution *execution, pfw_schema input,
                                           const pfw_grouping *grouping, pfw_operator **opened,
                                           pfw_error *error);

#endif
