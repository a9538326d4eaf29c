/* Groups that no longer fit one table, by the hash of their keys, so that each partition can be
 * merged by itself. They are in memory up to a limit, and past it in a temporary file. */
#ifndef PFW_EXEC_AGGREGATE_PARTITIONS_H
#define PFW_EXEC_AGGREGATE_PARTITIONS_H

#include "exec/aggregate/table.h"

enum {
    PFW_PARTITION_BITS = 8,
    PFW_PARTITION_COUNT = 1 << PFW_PARTITION_BITS,
};

typedef struct pfw_partitions pfw_partitions;

/* Each depth hashes differently, so that a partition can be split again. NULL if memory is short.
 */
pfw_partitions *pfw_partitions_open(unsigned depth, size_t memory_bytes);
void pfw_partitions_close(pfw_partitions *partitions);

/* Moves all of a table's groups, in which a key may repeat. Safe on any thread. */
PFW_MUST_USE pfw_status pfw_partitions_take(pfw_partitions *partitions, pfw_group_table *table,
                                            pfw_error *error);

/* Whether all its keys have one hash, so that splitting it would not help. */
bool pfw_partition_is_one_key(const pfw_partitions *partitions, size_t at);

/* Passes on each of its pieces. Safe on any thread, once nothing more is taken. */
PFW_MUST_USE pfw_status pfw_partition_read(const pfw_partitions *partitions, size_t at,
                                           pfw_state_writer *take, void *context, pfw_error *error);

#endif
