/* One cell as text, in the formats that programs read. */
#ifndef PFW_WRITE_CELL_H
#define PFW_WRITE_CELL_H

#include "base/buffer.h"
#include "pfw/write.h"

typedef struct {
    pfw_format format;       /* table, json, csv or tsv */
    unsigned terminal_width; /* 0 if the text is not for a terminal */
    bool colour;
    bool as_array;          /* json: one array of the rows, with no line break after it */
    const char *bar_column; /* table: draw this column as a bar beside each row; may be NULL */
} pfw_style;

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

/* Appends one cell as a JSON value, times in microseconds. */
void pfw_render_json_value(pfw_buffer *out, const pfw_texts *texts, pfw_type type, pfw_cell cell);

/* Appends nanoseconds as microseconds, with up to three decimals where needed. */
void pfw_render_microseconds(pfw_buffer *out, int64_t nanoseconds);

/* A cell of a numeric column, such as a bar or a plot needs it; 0 if it is missing or no number. */
double pfw_cell_magnitude(const pfw_texts *texts, pfw_type type, pfw_cell cell);

#endif
