/* What is kept for each group: the aggregate states that the calls need, as columns of 64-bit
 * words. All threads and tables of one operator share it. */
#ifndef PFW_EXEC_AGGREGATE_LAYOUT_H
#define PFW_EXEC_AGGREGATE_LAYOUT_H

#include <stdatomic.h>

#include "exec/aggregate.h"

/* States add exactly, so no order of merging can change an answer. The ANY kinds are for columns
 * that may hold decimals or texts. */
typedef enum {
    PFW_STATE_COUNT,
    PFW_STATE_SUM,
    PFW_STATE_SQUARES,
    PFW_STATE_MIN,
    PFW_STATE_MAX,
    PFW_STATE_ANY_SUM,
    PFW_STATE_ANY_SQUARES,
    PFW_STATE_ANY_MIN,
    PFW_STATE_ANY_MAX,
    /* The rest have no words, but a pfw_value_log. */
    PFW_STATE_VALUES,
    PFW_STATE_BINS, /* the values' sketch bins */
    PFW_STATE_INTERVALS,
} pfw_state_kind;

/* The words of a sum, which is HIGH * 2^64 + LOW, both signed. So adding seldom touches HIGH. */
enum {
    PFW_SUM_LOW,
    PFW_SUM_HIGH,
    PFW_SUM_COUNT,
    PFW_SUM_SCALE, /* from here on, only in the ANY kinds */
    PFW_SUM_REST,  /* 0, or 1 plus the place in the table's rests of a number to be added */
};

enum {
    PFW_EXTREME_CELL,
    PFW_EXTREME_SCALE, /* only in the ANY kinds */
};

enum {
    PFW_SQUARES_WORDS = sizeof(pfw_squares) / sizeof(int64_t)
};

typedef struct {
    pfw_state_kind kind;
    size_t column;
    size_t second_column;
    bool needs_each_call; /* so the KEY_sum of an aggregated row is of no use to it */
    bool needs_count;     /* otherwise a sum's count need only tell whether it has a value */
    const struct pfw_measure *measure; /* if it is not NULL, clip.h adds the rows */
    size_t first_word;
} pfw_state;

/* Places in states. Only stddev has squares. */
typedef struct {
    size_t state;
    size_t squares;
} pfw_call_states;

/* The keys are the first words of a group. A bucket's key is its number, not its start. */
typedef struct {
    const pfw_execution *execution;
    pfw_schema input;
    const pfw_grouping *grouping;
    size_t key_count;
    pfw_state *states;
    size_t state_count;
    pfw_call_states *calls;
    const pfw_aggregate_call *first_measure; /* they are the last calls; NULL if there is none */
    size_t word_count;
    size_t *cell_columns; /* by word: the input column whose cells it holds, or PFW_NO_COLUMN */
    int64_t origin_ns;
    /* By input column: the lasting list whose cells are kept. Where it is NULL, texts are numbered
     * by each table. The first thread to see the list sets it. */
    _Atomic(const pfw_text_list *) *lasting;
    bool keeps_lasting;
    pfw_text_list run_texts;
} pfw_group_layout;

/* NULL if memory is short. */
pfw_group_layout *pfw_group_layout_open(const pfw_execution *execution, pfw_schema input,
                                        const pfw_grouping *grouping, bool keeps_lasting);
void pfw_group_layout_close(pfw_group_layout *layout);

/* The memory for each thread's table. They take half of the operator's, and the partitions a
 * quarter. The rest is for merging those. */
size_t pfw_group_layout_share(const pfw_group_layout *layout);

static inline bool pfw_state_has_log(pfw_state_kind kind)
{
    return kind >= PFW_STATE_VALUES;
}

static inline bool pfw_state_has_rest(pfw_state_kind kind)
{
    return kind == PFW_STATE_ANY_SUM || kind == PFW_STATE_ANY_SQUARES;
}

#endif
