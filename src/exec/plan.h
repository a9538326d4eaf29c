/* The steps of a plan that only the library can add: expressions and operators of its own. */
#ifndef PFW_EXEC_PLAN_H
#define PFW_EXEC_PLAN_H

#include "exec/aggregate.h"
#include "expr/typed.h"
#include "pfw/plan.h"

/* For help and completion: the name of each function in turn, then a few more percentiles, and then
 * NULL. */
const char *pfw_aggregate_name(size_t at, bool *takes_column);

/* Makes expressions that last as long as the plan, and whose mistakes are the plan's. */
pfw_builder *pfw_plan_builder(pfw_plan *plan);

/* Keeps the rows that pass. Before any other step on events, this narrows the scan. */
void pfw_plan_filter(pfw_plan *plan, const pfw_expression *test);

/* As pfw_plan_project and pfw_plan_group_by, for any value under any name. */
void pfw_plan_project_as(pfw_plan *plan, const char *name, const pfw_expression *value);
void pfw_plan_group_by_as(pfw_plan *plan, const char *name, const pfw_expression *key);

/* Adds a column, whose name no other has, and keeps the rest. It is computed only for the rows of
 * which it is asked, and an aggregate or a sort after it still prunes the scan. */
void pfw_plan_compute(pfw_plan *plan, const char *name, const pfw_expression *value);

/* Sets the operator's methods, output and wishes; the plan sets next, and closes it. Each try at
 * the plan opens a new one, so start afresh here. The input outlives the operator. */
typedef pfw_status pfw_operator_opener(void *context, const pfw_execution *execution,
                                       pfw_schema input, pfw_operator **opened, pfw_error *error);

/* A step of the caller's own. Name its input with pfw_plan_project: if those are fields and only
 * filters come before, it reads the scan's own batches, with their parts and summaries. As the last
 * step it need push nothing on. Under MPI, an operator that reads the scan runs on rank 0 alone. */
void pfw_plan_apply(pfw_plan *plan, pfw_operator_opener *open, void *context);

/* Adds stages to a plan of events or of a table that has no step yet, and gives that plan. */
pfw_plan *pfw_plan_add_stages(pfw_plan *plan, const pfw_stage *stages, size_t count);

/* The same, with the stages' initialisers written out. */
#define PFW_STAGES(plan, ...)                                                                      \
    pfw_plan_add_stages(plan, (const pfw_stage[]){__VA_ARGS__},                                    \
                        sizeof((const pfw_stage[]){__VA_ARGS__}) / sizeof(pfw_stage))

/* A plan to which more steps can be added. The original must outlive it unchanged. */
pfw_plan *pfw_plan_extend(const pfw_plan *original);

/* What a writer needs to know of a plan that is free of mistakes. */
typedef struct {
    const pfw_selection *selection;
    bool is_of_events; /* it reads no table, and makes no groups */
    bool is_projected;
    bool drops_rows;     /* of those selected */
    bool has_open_types; /* a projected column may hold decimals, or numbers past 63 bits */
    /* Of its last groups. */
    size_t key_count;
    bool has_buckets; /* as the first key */
    int64_t bucket_ns;
} pfw_plan_outline;

pfw_plan_outline pfw_plan_describe(const pfw_plan *plan);

/* The name under which the answer shows a key of its last groups, or NULL if it does not. */
const char *pfw_plan_key_name(const pfw_plan *plan, size_t key);

/* On a rank that follows: does its part of the plan in the order that it has in hand. */
void pfw_plan_serve(pfw_run *run);

#endif
