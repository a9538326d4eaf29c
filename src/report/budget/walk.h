/* Goes over the selected time of each main thread, piece by piece, and tells what it was spent on.
 */
#ifndef PFW_REPORT_BUDGET_WALK_H
#define PFW_REPORT_BUDGET_WALK_H

#include "report/budget/columns.h"
#include "report/budget/threads.h"

typedef struct {
    size_t row; /* of the main threads */
    pfw_interval time;
    pfw_cell epoch; /* these two are missing unless the walk cuts by them */
    pfw_cell step;
    int64_t times_ns[PFW_BUDGET_TIMES];
} pfw_budget_piece;

typedef struct {
    bool by_period;
    int64_t bucket_ns; /* may be 0 */
    /* Pieces come by row, then by time. One period or bucket can have several. False if memory is
     * short. */
    bool (*take)(void *context, const pfw_budget_piece *piece);
    void *context;
} pfw_budget_cuts;

/* Aggregated rows take no part. */
PFW_MUST_USE pfw_status pfw_budget_walk(pfw_reporter *reporter, const pfw_main_threads *threads,
                                        const pfw_budget_cuts *cuts, pfw_error *error);

/* The roles that have a part of the budget. */
#define PFW_BUDGET_ROLES                                                                           \
    (PFW_ROLES_OF_CHECKPOINT | PFW_ROLE(COMMUNICATION) | PFW_ROLE(WAIT) | PFW_ROLES_OF_COMPUTE |   \
     PFW_ROLE(ITEM) | PFW_ROLES_OF_IO | PFW_ROLE(OPERATOR) | PFW_ROLE(GPU_COMPUTE) |               \
     PFW_ROLE(GPU_COMMUNICATION))

/* The column of one of those. */
size_t pfw_budget_part_of(pfw_role role);

#endif
