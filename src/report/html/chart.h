/* Plots as SVG, for the page and its style. */
#ifndef PFW_REPORT_HTML_CHART_H
#define PFW_REPORT_HTML_CHART_H

#include "base/buffer.h"
#include "report/result.h"
#include "write/svg.h"

/* Appends the section's chart, unless that is a flame graph. False, and nothing appended, if there
 * is nothing worth drawing. */
bool pfw_chart_draw(pfw_buffer *out, const pfw_section *section);

/* Appends a flame graph of a tree table, which also stands alone as a file. */
void pfw_flame_draw(pfw_buffer *out, const pfw_table *tree);

/* Appends a graph with an arrow from each row's first column to its second. */
void pfw_edges_draw(pfw_buffer *out, const pfw_table *edges);

#endif
