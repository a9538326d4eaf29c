/* A batch whose vectors are all there already. */
#ifndef PFW_EXEC_AGGREGATE_VECTORS_H
#define PFW_EXEC_AGGREGATE_VECTORS_H

#include "exec/operator.h"

/* None is constant. Their cells must be writable, as the operator may drop rows. */
PFW_MUST_USE pfw_status pfw_push_vectors(pfw_operator *into, const pfw_task *task,
                                         const pfw_vector *vectors, size_t width, size_t count,
                                         pfw_arena *scratch, pfw_error *error);

/* With the kinds and the bounds of these cells. */
pfw_vector pfw_measured_vector(const pfw_cell *cells, size_t count, const pfw_text_list *texts);

#endif
