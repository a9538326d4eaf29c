/* A plot as an SVG document: lines for a few keys, or else a heat map. Its size is bounded. */
#ifndef PFW_WRITE_PLOT_SVG_H
#define PFW_WRITE_PLOT_SVG_H

#include "write/plot.h"

enum {
    PFW_MOST_SVG_PANELS = 8
};

/* For a plot that has a time and a panel. It leaves a failure in the buffer. */
void pfw_plot_write_svg(pfw_plot *plot, pfw_buffer *out);

/* Appends the first panel as a heat map of at most this many rows, with no title, for a page whose
 * style sets the classes of svg.h. To recolour it, each path of the class shade has its level, 0 to
 * 11, in --shade. */
void pfw_plot_embed_heat_map(pfw_plot *plot, size_t most_rows, pfw_buffer *out);

#endif
