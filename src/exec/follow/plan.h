/* How a plan is followed, and the plans that give a part of its answer. */
#ifndef PFW_EXEC_FOLLOW_PLAN_H
#define PFW_EXEC_FOLLOW_PLAN_H

#include "exec/steps.h"
#include "pfw/follow.h"

typedef struct {
    pfw_follow_mode mode;
    size_t bucket_step; /* the one that makes the buckets */
    int64_t bucket_ns;
    uint64_t limit; /* of the whole answer */
} pfw_follow_outline;

pfw_follow_outline pfw_follow_describe(const pfw_plan *plan);

/* The plan on some rows alone. Both must outlive it. */
pfw_plan *pfw_plan_on_rows(const pfw_plan *plan, const pfw_address_ranges *rows);

/* The same for a plan of buckets, and only those that start in [from_ns, to_ns). INT64_MIN and
 * INT64_MAX leave an end open. */
pfw_plan *pfw_plan_on_buckets(const pfw_plan *plan, const pfw_address_ranges *rows, int64_t from_ns,
                              int64_t to_ns);

/* One stage on some rows of a selection, in the run's pool. */
PFW_MUST_USE pfw_status pfw_ask_rows(pfw_run *run, const pfw_selection *selection,
                                     const pfw_address_ranges *rows, pfw_stage stage,
                                     pfw_table **table, pfw_error *error);

#endif
