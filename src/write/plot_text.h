/* A plot in characters: a small chart for each of a few keys, or else a heat map. */
#ifndef PFW_WRITE_PLOT_TEXT_H
#define PFW_WRITE_PLOT_TEXT_H

#include "write/plot.h"

enum {
    PFW_MOST_TEXT_PANELS = 4
};

/* For a plot that has a time, a panel and a row. It leaves a failure in the buffer. */
void pfw_plot_write_text(pfw_plot *plot, const pfw_output *output, pfw_buffer *out);

#endif
