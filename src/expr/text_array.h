/* A list of texts that are already in memory. */
#ifndef PFW_EXPR_TEXT_ARRAY_H
#define PFW_EXPR_TEXT_ARRAY_H

#include "expr/vector.h"

typedef struct {
    pfw_text_list list; /* first, so that the two pointers convert */
    const pfw_bytes *texts;
} pfw_text_array;

/* What a list's fetch does, where its texts stand in an array by number. */
static inline void pfw_fetch_from_array(const pfw_bytes *all, const pfw_cell *cells, size_t count,
                                        pfw_bytes *texts)
{
    for (size_t at = 0; at < count; at++) {
        if (pfw_cell_is_text(cells[at]))
            texts[at] = all[pfw_text_number(cells[at])];
    }
}

/* The texts are distinct, and borrowed. */
pfw_text_array pfw_text_array_of(const pfw_bytes *texts, size_t count);

#endif
