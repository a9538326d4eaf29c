/* A graph as an arc diagram, in which no arrow crosses a box whatever the edges are. The boxes
 * stand in a column, in the order of their first edges. Arrows down run on its right, and the rest
 * on its left. */
#include "report/html/chart.h"

#include <math.h>

#include "write/readable.h"

enum {
    MOST_NODES = 16,
    MOST_EDGES = 40,
    LONGEST_NAME = 22, /* in letters */
};

/* In pixels. */
enum {
    BOX_WIDTH = 180,
    BOX_HEIGHT = 28,
    PITCH = 54,
    END_SHIFT = 6, /* from the middle of a box, so that arrows in and out do not meet */
    WIDEST_STEP = 80,
    LABEL_WIDTH = 80,
};

typedef struct {
    pfw_buffer *out;
    const pfw_table *table;
    pfw_cell nodes[MOST_NODES + 2];
    size_t node_count;
    int ends[MOST_EDGES][2]; /* places among the nodes */
    size_t edge_count;
    double left; /* of the boxes */
    double step; /* how much further an arc reaches for each box that it passes */
} graph;

static int place_of(graph *self, pfw_cell node)
{
    size_t at = 0;

    while (at < self->node_count && self->nodes[at] != node)
        at++;
    self->nodes[at] = node;
    self->node_count += at == self->node_count;
    return (int)at;
}

/* Gives the width of it all. */
static double lay_out(graph *self)
{
    int down = 0;
    int up = 0;

    for (; self->edge_count < PFW_MIN(self->table->row_count, MOST_EDGES) &&
           self->node_count <= MOST_NODES;
         self->edge_count++) {
        int *ends = self->ends[self->edge_count];

        ends[0] = place_of(self, pfw_cell_at(self->table, 0, self->edge_count));
        ends[1] = place_of(self, pfw_cell_at(self->table, 1, self->edge_count));
        down = PFW_MAX(down, ends[1] - ends[0]);
        up = PFW_MAX(up, ends[0] == ends[1] ? 1 : ends[0] - ends[1]);
    }
    self->step = fmin(WIDEST_STEP,
                      (PFW_CHART_WIDTH - BOX_WIDTH - 2.0 * LABEL_WIDTH) / PFW_MAX(down + up, 1));
    self->left = up ? LABEL_WIDTH + (up - 0.5) * self->step : 1;
    return self->left + BOX_WIDTH + (down ? LABEL_WIDTH + (down - 0.5) * self->step : 1);
}

static void draw_edge(const graph *self, size_t row)
{
    const pfw_column *bytes = pfw_column_named(self->table, "bytes");
    int from = self->ends[row][0];
    int to = self->ends[row][1];
    double side = to > from ? 1 : -1;
    double x = self->left + (to > from ? BOX_WIDTH : 0);
    double from_y = (from + 0.5) * PITCH + side * END_SHIFT;
    double to_y = (to + 0.5) * PITCH - side * END_SHIFT;
    double reach = side * (PFW_MAX(abs(to - from), 1) - 0.5) * self->step;
    /* A cubic curve gets three quarters of the way to its control points. */
    double control_x = x + reach / 0.75;

    pfw_buffer_format(self->out,
                      "<path class=\"edge\" marker-end=\"url(#arrow)\" "
                      "d=\"M%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1f\"/>"
                      "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">",
                      x, from_y, control_x, from_y, control_x, to_y, x + side, to_y,
                      to > from ? "" : "end", x + reach + 6 * side, (from_y + to_y) / 2 + 4);
    if (bytes)
        pfw_markup_cell(self->out, self->table, bytes, row);
    pfw_buffer_add_text(self->out, "</text>\n");
}

static void draw_node(const graph *self, const pfw_text_widths *widths, size_t place)
{
    double y = ((double)place + 0.5) * PITCH;
    pfw_buffer name = {0};
    pfw_buffer label = {0};

    pfw_render_for_people(&name, self->table->texts, self->table->columns, self->nodes[place]);
    pfw_text_widths_shorten(widths, &label, pfw_buffer_bytes(&name), LONGEST_NAME, "\u2026");
    pfw_buffer_format(self->out,
                      "<rect class=\"node\" x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"%d\" "
                      "rx=\"5\"/>",
                      self->left, y - BOX_HEIGHT / 2.0, BOX_WIDTH, BOX_HEIGHT);
    pfw_svg_text(self->out, "middle name", self->left + BOX_WIDTH / 2.0, y + 4,
                 pfw_buffer_bytes(&label));
    self->out->failed |= name.failed || label.failed;
    pfw_buffer_free(&name);
    pfw_buffer_free(&label);
}

void pfw_edges_draw(pfw_buffer *out, const pfw_table *edges)
{
    graph self = {out, .table = edges};
    pfw_text_widths widths = pfw_text_widths_open();
    double width = lay_out(&self);

    pfw_buffer_format(out,
                      "<figure><svg class=\"chart graph\" role=\"img\" aria-label=\"Graph\" "
                      "width=\"%.0f\" height=\"%zu\">\n"
                      "<marker id=\"arrow\" markerWidth=\"6\" markerHeight=\"6\" refX=\"5\" "
                      "refY=\"3\" orient=\"auto\"><path d=\"M0 0L6 3L0 6z\"/></marker>\n",
                      width, self.node_count * PITCH);
    for (size_t row = 0; row < self.edge_count; row++)
        draw_edge(&self, row);
    for (size_t place = 0; place < self.node_count; place++)
        draw_node(&self, &widths, place);
    pfw_buffer_add_text(out, "</svg></figure>\n");
    if (self.edge_count < edges->row_count)
        pfw_buffer_format(out, "<p class=\"method\">Only the first %zu rows are drawn.</p>\n",
                          self.edge_count);
    pfw_text_widths_close(&widths);
}
