/* Rows as bytes, with their texts, for another process of the same program. */
#ifndef PFW_EXEC_ROWS_WIRE_H
#define PFW_EXEC_ROWS_WIRE_H

#include "base/wire.h"
#include "exec/rows.h"
#include "expr/text_cache.h"

/* The cache is one thread's working memory. */
PFW_MUST_USE pfw_status pfw_rows_put(pfw_buffer *out, const pfw_rows *rows, pfw_text_cache *cache,
                                     pfw_error *error);

/* The rows have no columns, only vectors, and borrow from the bytes and from storage. */
PFW_MUST_USE pfw_status pfw_rows_get(pfw_wire *in, pfw_rows *rows, pfw_arena *storage,
                                     pfw_error *error);

#endif
