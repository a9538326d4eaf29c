#include "write/svg.h"

void pfw_svg_text(pfw_buffer *out, const char *class, double x, double y, pfw_bytes text)
{
    pfw_buffer_format(out, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">", class, x, y);
    pfw_markup_text(out, text);
    pfw_buffer_add_text(out, "</text>\n");
}

void pfw_svg_legend_entry(pfw_buffer *out, size_t series, double x, double y, pfw_bytes name)
{
    pfw_buffer_format(
        out, "<rect class=\"s%zu\" x=\"%.1f\" y=\"%.1f\" width=\"11\" height=\"11\" rx=\"2\"/>",
        series, x, y - 10);
    pfw_svg_text(out, "", x + PFW_SWATCH_WIDTH, y, name);
}

void pfw_svg_tick(pfw_buffer *out, pfw_plot_area area, double x, pfw_bytes label)
{
    pfw_buffer_format(out, "<path class=\"grid\" d=\"M%.1f %.1fv%.1f\"/>", x, area.top,
                      area.height);
    pfw_svg_text(out, "middle", x, area.top + area.height + 16, label);
}

void pfw_svg_levels(pfw_buffer *out, pfw_plot_area area, const pfw_scale *scale)
{
    for (int step = 0; step <= scale->steps; step++) {
        double value = pfw_scale_tick(scale, step);
        double y = pfw_plot_area_y(area, scale, value);
        pfw_human label = pfw_scale_label(scale->type, value);

        pfw_buffer_format(out, "<path class=\"grid\" d=\"M%.1f %.1fh%.1f\"/>", area.left, y,
                          area.width);
        pfw_svg_text(out, "end", area.left - 8, y + 4, pfw_bytes_of(label.text));
    }
}
