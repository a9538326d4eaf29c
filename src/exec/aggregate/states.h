/* Adding rows to the states of groups, and merging states. */
#ifndef PFW_EXEC_AGGREGATE_STATES_H
#define PFW_EXEC_AGGREGATE_STATES_H

#include "exec/aggregate/table.h"

/* The group of each row of a batch, by runs of neighbours where those are long. */
typedef struct pfw_grouped_rows {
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

static inline size_t pfw_first_row_of_run(const pfw_grouped_rows *rows, size_t run)
{
    return run ? rows->run_ends[run - 1] : 0;
}

/* The pending count, if a loop that adds 1 for each row can take it along; else NULL. */
static inline int64_t *pfw_take_pending_count(pfw_grouped_rows *rows)
{
    int64_t *counts = rows->weights ? NULL : rows->pending_count;

    rows->pending_count = counts ? NULL : rows->pending_count;
    return counts;
}

enum {
    /* An update of a word waits some seven cycles for the one before, and neighbouring rows often
     * have one group. So this many rows are taken side by side: with words of their own if groups
     * are few, and otherwise from distant parts of the batch. */
    PFW_LANES = 4
};

/* Runs the statement for each row below count, in no order. */
#define PFW_FOR_DISTANT_ROWS(row, count, statement)                                                \
    do {                                                                                           \
        size_t part_ = (count) / PFW_LANES;                                                        \
        for (size_t first_ = 0; first_ < part_; first_++) {                                        \
            _Pragma("GCC unroll 4") for (size_t lane_ = 0; lane_ < PFW_LANES; lane_++)             \
            {                                                                                      \
                size_t row = first_ + lane_ * part_;                                               \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
        for (size_t row = PFW_LANES * part_, end_ = (count); row < end_; row++)                    \
            statement;                                                                             \
    } while (false)

PFW_MUST_USE static inline pfw_status pfw_state_add(pfw_group_table *table, const pfw_state *state,
                                                    pfw_grouped_rows *rows,
                                                    const pfw_vector *vector, pfw_error *error)
{
    return state->type->add(table, state, rows, vector, error);
}

/* The fields for which a batch's totals will do, as in pfw_consumer. */
unsigned pfw_totalled_fields(const pfw_group_layout *layout);

/* The batch's totals that stand in for the state's vector, or NULL. */
const int64_t *pfw_state_totals(const pfw_group_layout *layout, const pfw_state *state,
                                const pfw_batch *batch);
PFW_MUST_USE pfw_status pfw_state_add_totals(pfw_group_table *table, const pfw_state *state,
                                             pfw_grouped_rows *rows, const int64_t *totals,
                                             pfw_error *error);

/* The words of groups from elsewhere, whose cells have the table's text numbers. */
typedef struct pfw_partial_states {
    const int64_t *const *words;
    size_t count;
    const pfw_big_decimal *rests;
} pfw_partial_states;

/* Adds whole groups, but for their logs, to the states of these groups. */
PFW_MUST_USE pfw_status pfw_states_merge(pfw_group_table *table, const uint32_t *groups,
                                         pfw_partial_states partial, pfw_error *error);

#endif
