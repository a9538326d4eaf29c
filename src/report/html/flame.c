/* A flame graph: each call path is a box on top of its caller's, as wide as its total time, or as
 * its callees where those take longer, as GPU work does than its launch. */
#include "report/html/chart.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "report/call_tree.h"
#include "report/tree.h"
#include "write/markup.h"
#include "write/render.h"

/* In pixels. */
enum {
    LEVEL_HEIGHT = 20,
    PADDING = 4,
    FEWEST_LETTERS = 3
};

static const double NARROWEST_BOX = 0.1;

static double total_of(const pfw_table *tree, size_t row)
{
    return pfw_cell_magnitude(tree->texts, PFW_TYPE_DURATION,
                              pfw_cell_at(tree, PFW_TREE_TOTAL, row));
}

static void write_name(pfw_buffer *out, pfw_bytes name, size_t room)
{
    size_t length = 0;
    size_t before_last = 0;

    for (size_t letters = 0; letters < room && length < name.length; letters++) {
        uint32_t code;
        size_t size = pfw_utf8_decode(pfw_bytes_after(name, length), &code);

        before_last = length;
        length += PFW_MAX(size, 1);
    }
    pfw_markup_text(out, (pfw_bytes){name.data, length < name.length ? before_last : length});
    if (length < name.length)
        pfw_buffer_add_text(out, "\u2026");
}

static void write_hint(pfw_buffer *out, const pfw_table *tree, size_t row, pfw_bytes name,
                       double width)
{
    pfw_buffer_add_text(out, "<title>");
    pfw_markup_text(out, name);
    pfw_buffer_format(out, " (%.2f%%)", 100 * width / PFW_CHART_WIDTH);
    for (size_t column = PFW_TREE_COUNT; column <= PFW_TREE_BYTES; column++) {
        if (pfw_cell_at(tree, column, row) == PFW_MISSING)
            continue;
        pfw_buffer_format(out, "\n%s ", tree->columns[column].name);
        pfw_markup_cell(out, tree, &tree->columns[column], row);
    }
    pfw_buffer_add_text(out, "</title>");
}

/* A name has one warm colour wherever it occurs. */
static void draw_box(pfw_buffer *out, const pfw_table *tree, size_t row, pfw_bytes name, double x,
                     size_t y, double width)
{
    uint64_t hash = pfw_hash(name, 0);
    size_t room = width > 2 * PADDING ? (size_t)(width - 2 * PADDING) / PFW_LETTER_WIDTH : 0;

    pfw_buffer_add_text(out, "<g>");
    write_hint(out, tree, row, name, width);
    pfw_buffer_format(out,
                      "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
                      "fill=\"#%02x%02x%02x\"/>",
                      x, y, width > 2 ? width - 1 : width, LEVEL_HEIGHT - 1,
                      0xf0 + (unsigned)(hash % 16), 0x98 + (unsigned)(hash >> 8) % 0x48,
                      0x58 + (unsigned)(hash >> 40) % 0x30);
    if (room >= FEWEST_LETTERS) {
        pfw_buffer_format(out, "<text x=\"%.2f\" y=\"%zu\">", x + PADDING, y + 14);
        write_name(out, name, room);
        pfw_buffer_add_text(out, "</text>");
    }
    pfw_buffer_add_text(out, "</g>\n");
}

/* Sets each box's width, and gives the levels that have one wide enough to draw. Rows come depth
 * first, so going backwards a row's callees are done when it is reached. */
static size_t measure(const pfw_table *tree, double *widths)
{
    double callees_ns[PFW_MAX_DEPTH + 1] = {0};
    size_t levels = 1;
    size_t depth;

    for (size_t row = tree->row_count; row-- > 0;) {
        pfw_tree_name(tree, row, &depth);
        widths[row] = PFW_MAX(total_of(tree, row), callees_ns[depth + 1]);
        callees_ns[depth + 1] = 0;
        callees_ns[depth] += widths[row];
    }
    for (size_t row = 0; row < tree->row_count; row++) {
        pfw_tree_name(tree, row, &depth);
        widths[row] *= callees_ns[0] > 0 ? PFW_CHART_WIDTH / callees_ns[0] : 0;
        if (widths[row] >= NARROWEST_BOX)
            levels = PFW_MAX(levels, depth + 1);
    }
    return levels;
}

void pfw_flame_draw(pfw_buffer *out, const pfw_table *tree)
{
    double next_x[PFW_MAX_DEPTH + 1] = {0};
    double *widths = calloc(tree->row_count + 1, sizeof *widths);

    out->failed |= !widths;
    if (!widths)
        return;

    size_t levels = measure(tree, widths);

    pfw_buffer_format(out,
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %zu\" "
                      "font-family=\"monospace\" font-size=\"11.5\" fill=\"#222\" role=\"img\" "
                      "aria-label=\"Flame graph\">\n",
                      PFW_CHART_WIDTH, levels * LEVEL_HEIGHT);
    for (size_t row = 0; row < tree->row_count; row++) {
        size_t depth;
        pfw_bytes name = pfw_tree_name(tree, row, &depth);
        double width = widths[row];

        if (width >= NARROWEST_BOX)
            draw_box(out, tree, row, name, next_x[depth], (levels - 1 - depth) * LEVEL_HEIGHT,
                     width);
        next_x[depth + 1] = next_x[depth];
        next_x[depth] += width;
    }
    pfw_buffer_add_text(out, "</svg>\n");
    free(widths);
}
