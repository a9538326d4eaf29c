#include "index/format/node.h"

void pfw_node_put(pfw_buffer *out, const pfw_node *node)
{
    pfw_put_unsigned(out, node->chunks);
    pfw_put_string(out, node->summary);
    pfw_put_unsigned(out, node->bloom_length);

    if (node->chunks > 1) {
        pfw_piece_put(out, node->children);
        return;
    }
    pfw_place_put(out, &node->place);
    pfw_put_unsigned(out, node->lines);
    pfw_piece_put(out, node->window);
    pfw_piece_put(out, node->order);
}

void pfw_node_get(pfw_wire *in, pfw_node *node)
{
    *node = (pfw_node){.chunks = pfw_get_below(in, UINT32_MAX),
                       .first_chunk = node->first_chunk + node->chunks};
    node->summary = pfw_get_string(in);
    node->bloom_length = pfw_get_below(in, UINT32_MAX);

    if (node->chunks > 1) {
        node->children = pfw_piece_get(in);
        return;
    }
    pfw_place_get(in, &node->place);
    node->lines = pfw_get_below(in, UINT32_MAX);
    node->window = pfw_piece_get(in);
    node->order = pfw_piece_get(in);

    if (!node->chunks || !node->lines || node->lines > node->place.text_length ||
        node->place.text_length >= UINT32_MAX)
        pfw_wire_fail(in);
}
