/* What is kept for each group: the aggregate states that the calls need, as columns of 64-bit
 * words. All threads and tables of one operator share it. */
#ifndef PFW_EXEC_AGGREGATE_LAYOUT_H
#define PFW_EXEC_AGGREGATE_LAYOUT_H

#include <stdatomic.h>

#include "exec/aggregate.h"

struct pfw_group_table;
struct pfw_grouped_rows;
struct pfw_partial_states;
struct pfw_state;

enum {
    PFW_MOST_STATE_WORDS = 16
};

/* How one kind of state is kept. States add exactly, so no order of merging can change an answer.
 * Its words start at 0, and are spilled and sent to other ranks as they are. */
typedef struct pfw_state_type {
    size_t word_count;  /* with none, it is a pfw_value_log */
    bool holds_cell;    /* the first word is a cell of the column, and starts missing */
    bool has_rest;      /* it has the words of a sum, up to PFW_SUM_REST */
    unsigned statistic; /* the PFW_HAS_* that can stand in for its values, or 0 */
    /* May be NULL. Takes its place for a column that may hold decimals, reals or texts. */
    const struct pfw_state_type *of_any;
    /* The vector has a cell for each row, and the table's text numbers. Reals come as ranks. */
    pfw_status (*add)(struct pfw_group_table *table, const struct pfw_state *state,
                      struct pfw_grouped_rows *rows, const pfw_vector *vector, pfw_error *error);
    /* Adds each of the other states to that of its group. NULL for a log. */
    pfw_status (*merge)(struct pfw_group_table *table, const struct pfw_state *state,
                        const uint32_t *groups, struct pfw_partial_states from, pfw_error *error);
} pfw_state_type;

/* In sums.c. */
extern const pfw_state_type PFW_STATE_COUNT, PFW_STATE_SUM, PFW_STATE_SQUARES, PFW_STATE_ANY_SUM,
    PFW_STATE_ANY_SQUARES;

/* In extremes.c. */
extern const pfw_state_type PFW_STATE_MIN, PFW_STATE_MAX, PFW_STATE_ANY_MIN, PFW_STATE_ANY_MAX;

/* In states.c. The cells of BINS are the values' sketch bins, and the weights of INTERVALS are
 * their lengths. */
extern const pfw_state_type PFW_STATE_VALUES, PFW_STATE_BINS, PFW_STATE_INTERVALS;

/* The words of a sum, which is HIGH * 2^64 + LOW, both signed. So adding seldom touches HIGH. */
enum {
    PFW_SUM_LOW,
    PFW_SUM_HIGH,
    PFW_SUM_COUNT,
    PFW_SUM_SCALE,        /* from here on, only in the ANY types */
    PFW_SUM_REST,         /* 0, or 1 plus the place in the table's rests of a number to be added */
    PFW_SUM_REAL_SQUARES, /* only in ANY_SQUARES: the words of a SQUARES state; see reals.h */
};

enum {
    PFW_EXTREME_CELL,
    PFW_EXTREME_SCALE, /* only in the ANY types */
};

enum {
    PFW_SQUARES_WORDS = sizeof(pfw_squares) / sizeof(int64_t)
};

typedef struct pfw_state {
    const pfw_state_type *type;
    size_t column;
    size_t second_column;
    bool needs_each_call;              /* so the KEY_sum of an aggregated row is of no use to it */
    const struct pfw_measure *measure; /* if it is not NULL, clip.h adds the rows */
    size_t first_word;
    /* What some call that uses it needs. */
    bool needs_count;   /* otherwise a sum's count need only tell whether it has a value */
    bool needs_numbers; /* also those that are texts */
    bool needs_texts;   /* themselves, and not only how many differ */
    bool needs_sort;    /* it has a fold and no select */
} pfw_state;

/* In the order of its definition. */
typedef struct {
    const pfw_state *states[PFW_MOST_STATES_A_CALL];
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

static inline bool pfw_state_has_log(const pfw_state *state)
{
    return !state->type->word_count;
}

static inline bool pfw_state_has_reals(const pfw_group_layout *layout, const pfw_state *state)
{
    return state->column != PFW_NO_COLUMN &&
           pfw_type_is_real(layout->input.items[state->column].type);
}

#endif
