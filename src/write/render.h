/* One table as text in a buffer. */
#ifndef PFW_WRITE_RENDER_H
#define PFW_WRITE_RENDER_H

#include "base/buffer.h"
#include "pfw/write.h"

typedef struct {
    pfw_format format;       /* table, json, csv or tsv */
    unsigned terminal_width; /* 0 if the text is not for a terminal */
    bool colour;
    bool as_array;          /* json: one array of the rows, with no line break after it */
    const char *bar_column; /* table: draw this column as a bar beside each row; may be NULL */
} pfw_style;

/* Appends the header, if the format has one, and every row. */
PFW_MUST_USE pfw_status pfw_render_table(pfw_buffer *out, const pfw_table *table,
                                         const pfw_style *style, pfw_error *error);

/* Appends one cell as a table shows it ("12.3 ms", "~4 KiB"), safe for a terminal; nothing if it is
 * missing. */
void pfw_render_for_people(pfw_buffer *out, const pfw_texts *texts, const pfw_column *column,
                           pfw_cell cell);

/* Appends one cell as a JSON value, times in microseconds. */
void pfw_render_json_value(pfw_buffer *out, const pfw_texts *texts, pfw_type type, pfw_cell cell);

/* Appends nanoseconds as microseconds, with up to three decimals where needed. */
void pfw_render_microseconds(pfw_buffer *out, int64_t nanoseconds);

/* A cell of a numeric column, such as a bar or a plot needs it; 0 if it is missing or no number. */
double pfw_cell_magnitude(const pfw_texts *texts, pfw_type type, pfw_cell cell);

#endif
