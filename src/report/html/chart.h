/* Plots as SVG. */
#ifndef PFW_REPORT_HTML_CHART_H
#define PFW_REPORT_HTML_CHART_H

#include "base/buffer.h"
#include "report/result.h"
#include "write/svg.h"

/* Appends the section's bars, columns or curve, for a page whose style colours the classes s0 to
 * s4. False, and nothing appended, if there is nothing worth drawing. */
bool pfw_chart_draw(pfw_buffer *out, const pfw_section *section);

/* Appends a flame graph of a tree table, which also stands alone as a file. */
void pfw_flame_draw(pfw_buffer *out, const pfw_table *tree);

#endif
