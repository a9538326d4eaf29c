/* Adding rows to the states of groups, and merging states. */
#ifndef PFW_EXEC_AGGREGATE_STATES_H
#define PFW_EXEC_AGGREGATE_STATES_H

#include "exec/aggregate/table.h"

/* The group of each row of a batch, by runs of neighbours where those are long. */
typedef struct {
    size_t count;
    const uint64_t *weights; /* NULL if all are 1 */
    size_t run_count;        /* 0 if runs are not known */
    const uint32_t *run_groups;
    const uint32_t *run_ends;
    uint32_t *groups; /* room for every row */
    bool has_groups;
    /* May be NULL. A count that the rows have yet to be added to. Each increment of one group waits
     * for the last, so a loop over rows that takes this along does it for free, and clears it. */
    int64_t *pending_count;
} pfw_grouped_rows;

const uint32_t *pfw_groups_by_row(pfw_grouped_rows *rows);

void pfw_add_counts(const pfw_group_table *table, int64_t *counts, pfw_grouped_rows *rows);

/* The vector has a cell for each row, and the table's text numbers. The cells
 * of BINS are bins, and the weights of INTERVALS are their lengths. */
PFW_MUST_USE pfw_status pfw_state_add(pfw_group_table *table, const pfw_state *state,
                                      pfw_grouped_rows *rows, const pfw_vector *vector,
                                      pfw_error *error);

/* The fields for which a batch's totals will do, as in pfw_consumer. */
unsigned pfw_totalled_fields(const pfw_group_layout *layout);

/* False if the batch has no totals for the state, which then needs its vector. */
bool pfw_state_add_totals(pfw_group_table *table, const pfw_state *state, pfw_grouped_rows *rows,
                          const pfw_batch *batch);

/* Totals that are known without their values. The sum of an ANY_SUM must be 0. */
void pfw_state_add_sum(pfw_group_table *table, const pfw_state *state, uint32_t group, pfw_wide sum,
                       uint64_t count);
void pfw_state_add_squares(pfw_group_table *table, const pfw_state *state, uint32_t group,
                           pfw_squares squares);

/* Groups from elsewhere, whose cells have the table's text numbers. */
typedef struct {
    const int64_t *const *words;
    size_t count;
    const pfw_big_decimal *rests;
} pfw_partial_groups;

/* Adds all but their logs to the states of these groups. */
PFW_MUST_USE pfw_status pfw_states_merge(pfw_group_table *table, const pfw_partial_groups *partial,
                                         const uint32_t *groups, pfw_error *error);

pfw_squares pfw_squares_at(const int64_t *const *words, size_t group);

#endif
