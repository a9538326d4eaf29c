/* Numbers the texts of one column densely, so that a writer fetches and converts each of them once
 * and not for every row. It remembers only so many, so a text may get a second number. One thread.
 */
#ifndef PFW_EXPR_TEXT_CACHE_H
#define PFW_EXPR_TEXT_CACHE_H

#include "base/array.h"
#include "expr/vector.h"

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(uint32_t) numbers; /* of each row of the last vector whose cell is a text */
    PFW_ARRAY(pfw_bytes) texts;  /* those that it brought, which have the highest numbers */
    size_t count;                /* of the numbers given */

    struct pfw_text_cache_slot *slots;
    size_t slot_count;
    uint64_t forgotten; /* numbers given before the last reset */
    PFW_ARRAY(pfw_cell) cells;
    pfw_arena storage;
} pfw_text_cache;

/* Numbers count cells of a vector that has a list of texts. The new texts last until the next call,
 * or the batch's end. Reset the cache first, unless the list is that of the call before. */
PFW_MUST_USE pfw_status pfw_text_cache_add(pfw_text_cache *cache, const pfw_vector *vector,
                                           size_t count, pfw_error *error);

/* Numbers start from 0 again. This takes constant time. */
void pfw_text_cache_reset(pfw_text_cache *cache);
void pfw_text_cache_free(pfw_text_cache *cache);

#endif
