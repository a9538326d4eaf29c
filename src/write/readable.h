/* Cells as people read them, and the room that they take on a screen. */
#ifndef PFW_WRITE_READABLE_H
#define PFW_WRITE_READABLE_H

#include <locale.h>

#include "base/human.h"
#include "write/cell.h"

/* A number of this type, with its unit. */
pfw_human pfw_human_quantity(pfw_type type, double magnitude);

/* Whether it is of texts, or of an argument of which some value is no number. */
bool pfw_column_shows_texts(const pfw_table *table, const pfw_column *column);

/* The decimals of a second, 0, 3, 6 or 9, that show an offset exactly. */
int pfw_offset_decimals(pfw_cell offset_ns);

/* Appends one cell as a table shows it ("12.3 ms", "~4 KiB"), safe for a terminal; nothing if it is
 * missing. */
void pfw_render_for_people(pfw_buffer *out, const pfw_texts *texts, const pfw_column *column,
                           pfw_cell cell);

/* As pfw_render_for_people, an offset with at least these decimals. Gives the length of the unit
 * that ends the text, or 0. */
size_t pfw_render_with_unit(pfw_buffer *out, const pfw_texts *texts, const pfw_column *column,
                            pfw_cell cell, int decimals);

/* Knows the widths of characters, whatever the program's locale. Where the system has no C.UTF-8
 * locale, it takes each character as one column. */
typedef struct {
    locale_t locale;
} pfw_text_widths;

pfw_text_widths pfw_text_widths_open(void);
void pfw_text_widths_close(pfw_text_widths *widths);

/* The length of the longest start of a terminal-safe text that fits in limit columns, and its
 * width. */
size_t pfw_text_widths_fit(const pfw_text_widths *widths, pfw_bytes text, size_t limit,
                           size_t *width);

/* Appends such a text in at most limit columns, of which an ellipsis takes one, and gives its
 * width. Paths differ at their ends and other texts at their starts, so that is what it keeps. */
size_t pfw_text_widths_shorten(const pfw_text_widths *widths, pfw_buffer *out, pfw_bytes text,
                               size_t limit, const char *ellipsis);

#endif
