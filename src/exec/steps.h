/* The inside of a plan, for the code that binds, ships and explains one. */
#ifndef PFW_EXEC_STEPS_H
#define PFW_EXEC_STEPS_H

#include "exec/plan.h"

typedef enum {
    PFW_STEP_PROJECT,
    PFW_STEP_COMPUTE,
    PFW_STEP_FILTER,
    PFW_STEP_AGGREGATE,
    PFW_STEP_SORT,
    PFW_STEP_LIMIT,
    PFW_STEP_LIMIT_PER,
    PFW_STEP_APPLY,
} pfw_step_kind;

/* A projected or computed column, a key of groups, of a sort or of a limit, or a filter's test. */
typedef struct {
    const char *name;
    const pfw_expression *value;
    pfw_direction direction;
} pfw_step_item;

typedef struct {
    pfw_step_kind kind;
    PFW_ARRAY(pfw_step_item) values;
    PFW_ARRAY(pfw_aggregation) aggregations; /* each has its name */
    uint64_t limit;
    pfw_operator_opener *open;
    void *context;
} pfw_step;

struct pfw_plan {
    pfw_builder builder;
    const pfw_table *table; /* or NULL, and then the source is the selection */
    const pfw_selection *selection;
    const pfw_address_ranges *rows; /* of those selected, or NULL for all; no copy has them */
    pfw_selection *narrowed;        /* the selection, if the plan owns it */
    bool lists_keys; /* the table has only columns; its rows are the selection's keys */
    bool keeps_lines;
    PFW_ARRAY(pfw_step) steps;
    size_t borrowed_steps; /* the first ones, which another plan frees */
    bool is_step_ended;
};

#define PFW_EVERY_ARGUMENT "args.*"

/* As sketch/percentile.h counts it. */
uint64_t pfw_percentile_of(double percent);

/* The columns that a scan gives a plan. Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_field) fields;
    size_t default_count; /* the first ones are the answer's, if no step names its columns */
    pfw_dictionary names; /* theirs, and those of the columns that the plan computes */
    pfw_arena storage;
} pfw_scan_fields;

/* The projected fields come first, so that the projection needs no operator. The plan must outlive
 * the fields. Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_scan_fields_find(pfw_scan_fields *found, const pfw_plan *plan,
                                             bool has_aggregated_rows, pfw_error *error);
void pfw_scan_fields_free(pfw_scan_fields *found);

/* What aggregated rows record in place of an argument, for this function: "_sum", "_min" or "_max".
 */
const char *pfw_spread_suffix(pfw_aggregate_function function);

/* Whether the step only names fields that the aggregate after it could read itself. */
bool pfw_step_is_redundant(const pfw_plan *plan, size_t step);

/* All steps before the first pfw_plan_apply, for another process of the same program. */
void pfw_plan_put(pfw_buffer *out, const pfw_plan *plan);
pfw_plan *pfw_plan_get(pfw_wire *in);

#endif
