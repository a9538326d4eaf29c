/* One step of a running plan. Batches are pushed into the first operator on many threads, and each
 * pushes its own output into the next. */
#ifndef PFW_EXEC_OPERATOR_H
#define PFW_EXEC_OPERATOR_H

#include "base/wire.h"
#include "context/scan.h"

/* What the operators of one plan share. It outlives them. */
typedef struct {
    pfw_run *run;
    unsigned threads;
    uint64_t memory_bytes; /* each operator spills past this */
    pfw_query_stats *stats;
} pfw_execution;

/* The run's origin, or 0 in a run that has no record. */
int64_t pfw_origin_or_zero(const pfw_execution *execution);

typedef struct pfw_operator pfw_operator;

/* Takes one piece of saved state, which is valid during the call. */
typedef pfw_status pfw_state_writer(void *context, pfw_bytes piece, pfw_error *error);

/* Only push and close are always there. */
typedef struct {
    /* On any thread; task->worker tells them apart. PFW_END if no more input is wanted. Ordered
     * input comes a batch a task, empty ones too, in the order of the tasks, so gates can be used.
     */
    pfw_status (*push)(pfw_operator *self, const pfw_task *task, pfw_batch *batch,
                       pfw_error *error);
    /* Once, after all input: merges what the threads hold, and pushes the rest of its output. The
     * caller then finishes the next operator. */
    pfw_status (*finish)(pfw_operator *self, pfw_error *error);
    /* In place of finish: writes all that it holds, in pieces of a few MiB, which hold their texts
     * themselves. An equal operator in any process can load them, on one thread, before it ends. */
    pfw_status (*save)(pfw_operator *self, pfw_state_writer *write, void *context,
                       pfw_error *error);
    pfw_status (*load)(pfw_operator *self, pfw_bytes piece, pfw_error *error);
    void (*close)(pfw_operator *self);

    /* As in pfw_consumer, for the first operator. */
    pfw_need (*need)(pfw_operator *self, const pfw_part *part);
    int64_t (*priority)(pfw_operator *self, const pfw_part *part);
    pfw_status (*take_summary)(pfw_operator *self, unsigned worker, const pfw_part *part,
                               pfw_error *error);
} pfw_operator_methods;

/* Who takes which gate of base/parallel.h. Those below are free for one operator of the caller's
 * own. */
enum {
    PFW_CLAIM_GATE = 3,
    PFW_EMIT_GATE,
    PFW_FIRST_LIMIT_GATE,
    PFW_SORT_GATE = PFW_GATE_COUNT - 1
};

/* An integer that ascends with a real, or PFW_MISSING. A double is a sign and a magnitude, whose
 * bits ascend with it. This function is its own inverse. */
static inline pfw_cell pfw_rank_of_real(pfw_cell cell)
{
    return cell < 0 && cell != PFW_MISSING ? INT64_MIN - cell : cell;
}

/* A column between two operators. */
typedef struct pfw_plan_column {
    const char *name;
    pfw_type type;
    bool is_approximate;    /* an operator may set this until its first push */
    const pfw_field *field; /* if it is a field of events, straight from the scan; else NULL */
    const struct pfw_plan_column *source; /* the column that it repeats, or NULL */
    /* Those that it is computed from. Of events, these are fields. */
    const struct pfw_plan_column *const *operands;
    size_t operand_count;
    /* If it is computed: its value, and the columns that this is bound to. */
    const struct pfw_value *value;
    const struct pfw_plan_column *inputs;
} pfw_plan_column;

/* A PFW_FIELD_BIT for the field of events that it is, or for each that it is computed from. */
pfw_field_set pfw_column_fields(const pfw_plan_column *column);

typedef struct {
    pfw_plan_column *items;
    size_t count;
} pfw_schema;

/* SIZE_MAX if there is no such column. */
size_t pfw_schema_place(const pfw_schema *schema, const char *name);

/* An unknown name is PFW_USAGE, with the nearest known one. */
PFW_MUST_USE pfw_status pfw_schema_find(const pfw_schema *schema, const char *name, size_t *column,
                                        pfw_error *error);

/* The first member of each operator's own struct. */
struct pfw_operator {
    const pfw_operator_methods *methods;
    const pfw_execution *execution;
    pfw_schema output;
    pfw_operator *next; /* set by the plan before any input */

    /* What it asks of its input, as in pfw_consumer. */
    bool wants_order;
    bool wants_lines;
    bool wants_sketches;
    bool takes_weights;
    unsigned totalled_fields;

    /* It treats each row by itself, within the push, so it asks for what the next one does. */
    bool is_rowwise;
    /* It passes on every row and column, so the next one can speak to the scan in its place. */
    bool only_adds_columns;
};

/* The close method of an operator that is one allocation. */
void pfw_operator_free(pfw_operator *self);

#endif
