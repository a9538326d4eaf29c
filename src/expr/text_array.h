/* A list of texts that are already in memory. */
#ifndef PFW_EXPR_TEXT_ARRAY_H
#define PFW_EXPR_TEXT_ARRAY_H

#include "expr/vector.h"

typedef struct {
    pfw_text_list list; /* first, so that the two pointers convert */
    const pfw_bytes *texts;
} pfw_text_array;

/* The texts are distinct, and borrowed. */
pfw_text_array pfw_text_array_of(const pfw_bytes *texts, size_t count);

#endif
