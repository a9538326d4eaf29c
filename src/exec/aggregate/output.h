/* From the states of finished groups to rows, which go to the next operator. */
#ifndef PFW_EXEC_AGGREGATE_OUTPUT_H
#define PFW_EXEC_AGGREGATE_OUTPUT_H

#include "exec/aggregate/sorted_values.h"

enum {
    PFW_GROUPS_A_BATCH = 2048
};

typedef struct {
    const pfw_operator *aggregate;
    const pfw_group_table *table; /* flushed; these groups' words are used up */
    size_t first;
    size_t count;
    pfw_sorted_values *const *spilled; /* may be NULL; by state, the other values of group 0 */
    unsigned threads;                  /* for each group */
} pfw_finished_groups;

/* What an aggregate's finalize works on: one call, and some adjacent groups. */
typedef struct pfw_finalizer {
    const pfw_group_table *table;
    const pfw_state *const *states; /* in the order of the definition */
    pfw_type type;                  /* of the result */
    size_t first;
    size_t count;
    pfw_group_texts *texts; /* for results that are texts, or that no cell can hold */
    bool failed;            /* memory was short */
} pfw_finalizer;

/* As one batch. Safe on any thread, each with its own scratch, which it clears. */
PFW_MUST_USE pfw_status pfw_groups_output(const pfw_finished_groups *groups, const pfw_task *task,
                                          pfw_arena *scratch, pfw_error *error);

#endif
