/* Groups and their states: the partial result of a thread, or a partition of the whole. One thread,
 * unless it only reads. */
#ifndef PFW_EXEC_AGGREGATE_TABLE_H
#define PFW_EXEC_AGGREGATE_TABLE_H

#include "exec/aggregate/big_decimal.h"
#include "exec/aggregate/key_table.h"
#include "exec/aggregate/text_log.h"
#include "exec/aggregate/texts.h"
#include "exec/aggregate/value_log.h"

/* Of a state that keeps values; see distinct_texts.h. */
typedef struct {
    pfw_text_log log;
    uint64_t rows;    /* that came with texts before it was started */
    size_t new_texts; /* in those */
    int64_t *counts;  /* NULL, or each group's distinct texts that its value log lacks */
} pfw_distinct_texts;

typedef struct pfw_group_table {
    const pfw_group_layout *layout;
    pfw_key_table groups; /* with a column for each word of the layout */
    size_t started;       /* the groups whose states have been given their first values */
    pfw_group_texts texts;
    pfw_value_log *logs;          /* by state */
    pfw_distinct_texts *distinct; /* by state */
    bool may_log_texts;
    PFW_ARRAY(pfw_big_decimal) rests;
    size_t rest_limbs;
} pfw_group_table;

/* NULL if memory is short. */
pfw_group_table *pfw_group_table_open(const pfw_group_layout *layout);
void pfw_group_table_close(pfw_group_table *table);

/* Forgets all groups and texts. */
void pfw_group_table_clear(pfw_group_table *table);

/* About the memory that it takes, and will take to be finalized. */
size_t pfw_group_table_bytes(const pfw_group_table *table);

/* Must come between adding groups and using their states. */
void pfw_group_table_start_states(pfw_group_table *table);

/* Must come between adding values and reading the logs. */
PFW_MUST_USE pfw_status pfw_group_table_flush(pfw_group_table *table, pfw_error *error);

static inline int64_t *const *pfw_state_words(const pfw_group_table *table, const pfw_state *state)
{
    return table->groups.columns + state->first_word;
}

static inline pfw_value_log *pfw_state_log(const pfw_group_table *table, const pfw_state *state)
{
    return &table->logs[state - table->layout->states];
}

static inline pfw_wide pfw_sum_at(const int64_t *const *words, size_t group)
{
    return (pfw_wide)(((pfw_unsigned_wide)words[PFW_SUM_HIGH][group] << 64) +
                      (pfw_unsigned_wide)words[PFW_SUM_LOW][group]);
}

static inline void pfw_set_sum(int64_t *const *words, size_t group, pfw_wide sum)
{
    int64_t low = (int64_t)sum;

    words[PFW_SUM_LOW][group] = low;
    words[PFW_SUM_HIGH][group] = (int64_t)((uint64_t)(sum >> 64) + (low < 0));
}

/* Sums wrap past 128 bits, which takes more than 2^64 values. */
static inline void pfw_add_to_sum(int64_t *const *words, uint32_t group, pfw_wide addend,
                                  uint64_t count)
{
    pfw_unsigned_wide sum = (pfw_unsigned_wide)pfw_sum_at((const int64_t *const *)words, group);

    pfw_set_sum(words, group, (pfw_wide)(sum + (pfw_unsigned_wide)addend));
    words[PFW_SUM_COUNT][group] += (int64_t)count;
}

static inline pfw_squares pfw_squares_at(const int64_t *const *words, size_t group)
{
    return (pfw_squares){(pfw_unsigned_wide)words[1][group] << 64 | (uint64_t)words[0][group],
                         (pfw_unsigned_wide)words[3][group] << 64 | (uint64_t)words[2][group]};
}

static inline void pfw_add_to_squares(int64_t *const *words, uint32_t group, pfw_squares squares)
{
    pfw_squares_merge(&squares, pfw_squares_at((const int64_t *const *)words, group));
    words[0][group] = (int64_t)squares.low;
    words[1][group] = (int64_t)(squares.low >> 64);
    words[2][group] = (int64_t)squares.high;
    words[3][group] = (int64_t)(squares.high >> 64);
}

#endif
