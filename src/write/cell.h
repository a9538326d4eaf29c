/* One cell as text, in the formats that programs read. */
#ifndef PFW_WRITE_CELL_H
#define PFW_WRITE_CELL_H

#include "write/render.h"

/* Whether a text cell of this type is a text, and not the digits of a large number. */
static inline bool pfw_type_holds_texts(pfw_type type)
{
    return type == PFW_TYPE_TEXT || type == PFW_TYPE_ANY;
}

/* A cell that is neither missing nor a text. */
void pfw_render_number(pfw_buffer *out, const pfw_texts *texts, pfw_type type, pfw_cell cell);

/* Any text, or any cell, in the style's format: json, csv or tsv. */
void pfw_render_text(pfw_buffer *out, const pfw_style *style, pfw_bytes text);
void pfw_render_cell(pfw_buffer *out, const pfw_style *style, const pfw_texts *texts, pfw_type type,
                     pfw_cell cell);

/* The same for a cell that is a text, given that. */
void pfw_render_text_cell(pfw_buffer *out, const pfw_style *style, pfw_type type, pfw_bytes text);

/* A cell of a text or an argument, as it is; nothing if it is missing. */
void pfw_render_raw(pfw_buffer *out, const pfw_texts *texts, pfw_cell cell);

#endif
