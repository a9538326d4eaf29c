/* The top-N threshold: the keys of a row that the limit's number of rows reach. A row that comes
 * after it cannot be in the answer. Safe on any thread. */
#ifndef PFW_EXEC_SORT_THRESHOLD_H
#define PFW_EXEC_SORT_THRESHOLD_H

#include "exec/sort/value.h"

typedef struct pfw_threshold pfw_threshold;

/* NULL if memory is short. */
pfw_threshold *pfw_threshold_open(const pfw_execution *execution, pfw_sort_layout *layout);
void pfw_threshold_close(pfw_threshold *self);

bool pfw_threshold_is_set(const pfw_threshold *self);

/* Moves it to the buffer's last row. */
PFW_MUST_USE pfw_status pfw_threshold_set(pfw_threshold *self, const pfw_sort_buffer *rows,
                                          pfw_error *error);

/* Whether a cell of the first key, with a scale of 0 and texts of the run's pool, is past it. */
bool pfw_threshold_excludes(const pfw_threshold *self, pfw_cell cell);

/* Gives a column of the layout for the rows of a batch. */
typedef pfw_status pfw_column_loader(void *context, pfw_batch *batch, size_t column,
                                     pfw_vector *vector, pfw_error *error);

/* Narrows the batch to the rows that come before it. A key is loaded only if rows tie on those
 * before it. */
PFW_MUST_USE pfw_status pfw_threshold_filter(pfw_threshold *self, unsigned worker, pfw_batch *batch,
                                             pfw_column_loader *load, void *context,
                                             pfw_error *error);

#endif
