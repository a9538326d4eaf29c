/* A table's rows as an Arrow record batch, which owns its memory and so outlives the run. */
#ifndef PFW_PYTHON_BATCH_H
#define PFW_PYTHON_BATCH_H

#include "base/array.h"
#include "schema.h"

/* One thread's working memory. Empty when zeroed. */
typedef struct {
    PFW_ARRAY(int32_t) places; /* by a text's number: 1 + its place in distinct, or 0 */
    PFW_ARRAY(pfw_cell) distinct;
    PFW_ARRAY(pfw_cell) respelt; /* texts that are not UTF-8, and have another's place */
} pfw_batch_maker;

/* False if memory is short, and then there is nothing to release. */
bool pfw_batch_make(pfw_batch_maker *maker, const pfw_schema *schema, const pfw_table *table,
                    struct ArrowArray *out);
void pfw_batch_maker_free(pfw_batch_maker *maker);

#endif
