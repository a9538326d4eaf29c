/* Groups and aggregates events the naive way, as rows of text. */
#ifndef PFW_TESTS_NAIVE_AGGREGATE_H
#define PFW_TESTS_NAIVE_AGGREGATE_H

#include "exec/aggregate.h"

enum {
    TS,
    DUR,
    TID,
    FILE_NAME,
    ARGUMENT,
    COLUMN_COUNT,

    ARGUMENT_SCALE = 3,
};

/* Texts are words by number, in the order of their bytes. The argument is in thousandths. */
typedef struct {
    pfw_cell cells[COLUMN_COUNT];
    uint64_t weight;
} event;

typedef PFW_ARRAY(char *) row_list;

void write_cell(pfw_buffer *out, size_t column, pfw_cell cell);
void end_row(row_list *rows, pfw_buffer *row);

/* Reorders the events. */
row_list aggregate_naively(pfw_grouping *grouping, event *events, size_t count);

#endif
