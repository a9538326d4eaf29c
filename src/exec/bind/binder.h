/* The state of a walk that opens the operators of a plan, step by step. */
#ifndef PFW_EXEC_BIND_BINDER_H
#define PFW_EXEC_BIND_BINDER_H

#include "exec/pipeline.h"

typedef struct {
    pfw_pipeline *pipeline;
    const pfw_execution *execution; /* NULL when only checking */
    pfw_schema schema;              /* of the rows so far */
    bool has_named_columns;
    bool reads_source; /* each process can run the operators so far on its own rows */
    bool is_of_events; /* the batches are the scan's */
    bool is_of_sorted_events;
    bool has_lines;
    /* After an aggregate, rows come in no order. Where one is needed they are sorted by their
     * columns, so that threads and processes do not change the answer. */
    bool is_unordered;
    bool is_one_row;
    uint64_t pending_limit; /* applies to the rows so far */
    unsigned next_gate;
} pfw_binder;

/* Zeroed room for count items for as long as the pipeline lasts, or NULL. */
#define PFW_BINDER_ROOM(bind, pointer, count)                                                      \
    ((pointer) = pfw_arena_array(&(bind)->pipeline->storage, (count), sizeof *(pointer)))

/* Takes the operator, which is NULL if memory was short. */
PFW_MUST_USE pfw_status pfw_binder_add(pfw_binder *bind, pfw_operator *opened, pfw_error *error);

/* The same for one that holds its input until it finishes, or that delivers. Processes share it if
 * it reads the source. */
PFW_MUST_USE pfw_status pfw_binder_add_shareable(pfw_binder *bind, pfw_operator *opened,
                                                 bool is_state_small, pfw_error *error);

bool pfw_binder_has_aggregated_rows(const pfw_binder *bind);

/* Of an argument of events: the column that aggregated rows have in its place, if it is scanned.
 * Else PFW_NO_COLUMN. */
size_t pfw_binder_find_spread(const pfw_binder *bind, const pfw_field *argument,
                              pfw_aggregate_function function);

#endif
