/* A section's rows as HTML. */
#ifndef PFW_REPORT_HTML_TABLE_H
#define PFW_REPORT_HTML_TABLE_H

#include "base/buffer.h"
#include "report/result.h"

/* The rows that a page holds of a table, folded away or not, unless a limit asks for more. */
static inline size_t pfw_html_most_rows(const pfw_section *section)
{
    return PFW_MAX(100, section->spec.shown);
}

/* The first open rows show at once, and the rest on a click. Empty columns are left out. */
void pfw_html_table(pfw_buffer *out, const pfw_section *section, const pfw_table *table,
                    size_t open, const char *bar);

/* One row of figures reads better as tiles. False, and nothing appended, for any other table. */
bool pfw_html_tiles(pfw_buffer *out, const pfw_section *section);

#endif
