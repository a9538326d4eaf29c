/* Aligned tables. On a terminal the widest texts, but no numbers, are shortened until rows fit. */
#ifndef PFW_WRITE_LAYOUT_H
#define PFW_WRITE_LAYOUT_H

#include "write/cell.h"

typedef struct pfw_layout pfw_layout;

/* Measures a table, which may be only the first rows of an answer: a later cell that is wider
 * pushes its neighbours aside. NULL if memory is short. */
pfw_layout *pfw_layout_open(const pfw_table *sample, const pfw_style *style);
void pfw_layout_close(pfw_layout *layout);

/* Both are safe on any thread, and leave a failure in the buffer. */
void pfw_layout_write_header(const pfw_layout *layout, pfw_buffer *out, const pfw_table *table);
void pfw_layout_write_rows(const pfw_layout *layout, pfw_buffer *out, const pfw_table *table);

#endif
