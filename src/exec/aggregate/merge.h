/* Bringing together the groups of several tables. */
#ifndef PFW_EXEC_AGGREGATE_MERGE_H
#define PFW_EXEC_AGGREGATE_MERGE_H

#include "exec/aggregate/output.h"
#include "exec/aggregate/partitions.h"

/* Uses up from, which must then outlive into. Clears scratch. */
PFW_MUST_USE pfw_status pfw_group_table_merge(pfw_group_table *into, pfw_group_table *from,
                                              pfw_arena *scratch, pfw_error *error);

/* One thread's means of merging partitions. */
typedef struct {
    pfw_group_table *table; /* empty */
    pfw_arena *scratch;
    /* Takes the flushed table each time that its groups are complete. spilled is as in
     * pfw_finished_groups. */
    pfw_status (*take)(void *context, pfw_sorted_values *const *spilled, pfw_error *error);
    void *context;
} pfw_partition_merger;

/* A partition that does not fit the table is split again, and the values of a single group that do
 * not fit are sorted. */
PFW_MUST_USE pfw_status pfw_partition_merge(const pfw_partition_merger *merger,
                                            const pfw_partitions *partitions, size_t at,
                                            pfw_error *error);

#endif
