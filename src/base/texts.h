/* The pool that turns texts into cells. Every call is safe on any thread. */
#ifndef PFW_BASE_TEXTS_H
#define PFW_BASE_TEXTS_H

#include "base/bytes.h"
#include "pfw/table.h"

/* NULL if memory is short. */
pfw_texts *pfw_texts_open(void);
void pfw_texts_close(pfw_texts *texts);

/* The text's cell, or PFW_MISSING if memory is short. */
pfw_cell pfw_texts_add(pfw_texts *texts, pfw_bytes text);

/* The same for many texts under one lock. False if memory is short. */
bool pfw_texts_add_many(pfw_texts *texts, const pfw_bytes *items, size_t count, pfw_cell *cells);

/* Text cells are numbered densely from 0, so they can index an array. */
static inline size_t pfw_text_number(pfw_cell cell)
{
    return (size_t)(cell - PFW_FIRST_TEXT);
}

#endif
