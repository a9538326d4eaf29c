/* Text inside HTML and SVG. Whatever a trace holds stays text, and is valid XML. */
#ifndef PFW_WRITE_MARKUP_H
#define PFW_WRITE_MARKUP_H

#include "base/buffer.h"
#include "pfw/table.h"

void pfw_markup_text(pfw_buffer *out, pfw_bytes text);

/* A cell as a table shows it. */
void pfw_markup_cell(pfw_buffer *out, const pfw_table *table, const pfw_column *column, size_t row);

/* <tag>text</tag>; the tag may be followed by attributes. */
void pfw_markup_element(pfw_buffer *out, const char *tag, const char *text);

#endif
