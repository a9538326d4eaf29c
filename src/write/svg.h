/* The parts that all SVG charts share. The document's style sets the classes grid, middle and end,
 * and the fill of each series, from s0 up. */
#ifndef PFW_WRITE_SVG_H
#define PFW_WRITE_SVG_H

#include "write/markup.h"
#include "write/scale.h"

/* In pixels. */
enum {
    PFW_CHART_WIDTH = 960,
    PFW_LETTER_WIDTH = 7,
    PFW_SWATCH_WIDTH = 16, /* in a legend, with the gap before its text */
};

typedef struct {
    double left;
    double top;
    double width;
    double height;
} pfw_plot_area;

static inline double pfw_plot_area_y(pfw_plot_area area, const pfw_scale *scale, double value)
{
    return area.top + area.height * (1 - pfw_scale_share(scale, value));
}

/* Any bytes, as text of a class that may be empty. */
void pfw_svg_text(pfw_buffer *out, const char *class, double x, double y, pfw_bytes text);

/* A series' colour and its name. */
void pfw_svg_legend_entry(pfw_buffer *out, size_t series, double x, double y, pfw_bytes name);

/* A line of the grid, upright at x, with its label below the area. */
void pfw_svg_tick(pfw_buffer *out, pfw_plot_area area, double x, pfw_bytes label);

/* A level line for each tick, with its label to the left of the area. */
void pfw_svg_levels(pfw_buffer *out, pfw_plot_area area, const pfw_scale *scale);

#endif
