/* Rows as an Arrow record batch, which owns its memory and so outlives the run. */
#ifndef PFW_PYTHON_BATCH_H
#define PFW_PYTHON_BATCH_H

#include "base/buffer.h"
#include "base/dictionary.h"
#include "exec/rows.h"
#include "expr/text_cache.h"
#include "schema.h"

/* One thread's working memory. Empty when zeroed. */
typedef struct {
    pfw_text_cache cache;
    pfw_dictionary distinct;
    PFW_ARRAY(uint32_t) places;   /* in distinct, by the cache's number */
    PFW_ARRAY(pfw_cell) repeated; /* a constant, for every row */
    pfw_buffer text;
} pfw_batch_maker;

/* There is a type for each column. After a failure there is nothing to release. */
pfw_status pfw_batch_make(pfw_batch_maker *maker, const pfw_arrow_type *types, const pfw_rows *rows,
                          struct ArrowArray *out, pfw_error *error);
void pfw_batch_maker_free(pfw_batch_maker *maker);

#endif
