/* Rows that are in memory, as input for an operator. */
#ifndef PFW_EXEC_ROWS_BATCH_H
#define PFW_EXEC_ROWS_BATCH_H

#include "exec/operator.h"
#include "exec/rows.h"

/* Pushes the rows as one batch, whose scratch is the arena. */
PFW_MUST_USE pfw_status pfw_push_rows(pfw_operator *into, const pfw_task *task,
                                      const pfw_rows *rows, pfw_arena *scratch, pfw_error *error);

/* Pushes a whole table as ordered input, on all threads. */
PFW_MUST_USE pfw_status pfw_push_table(pfw_operator *into, const pfw_table *table,
                                       pfw_error *error);

#endif
