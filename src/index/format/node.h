/* An extent is a tree: root, row groups, chunks. A node with one child is that child. */
#ifndef PFW_INDEX_FORMAT_NODE_H
#define PFW_INDEX_FORMAT_NODE_H

#include "gzip/chunker.h"
#include "index/format/piece.h"

enum {
    PFW_GROUP_CHUNKS = 16,
    PFW_TREE_DEPTH = 3
};

typedef struct {
    uint64_t chunks;
    uint64_t first_chunk; /* in its extent; not stored, but counted by whoever walks the tree */
    pfw_bytes summary;
    uint64_t bloom_length; /* 0 if it has too many distinct values for one */
    /* Above a chunk: */
    pfw_piece children; /* a list of nodes */
    /* For a chunk: */
    pfw_place place;
    uint64_t lines;
    pfw_piece window;
    pfw_piece order; /* row_order.h */
} pfw_node;

void pfw_node_put(pfw_buffer *out, const pfw_node *node);

/* Replaces a node by the one after it. The summary points into the cursor's bytes. */
void pfw_node_get(pfw_wire *in, pfw_node *node);

/* A list is the piece that holds its nodes' blooms end to end, and then the nodes. */
typedef struct {
    pfw_piece blooms;
    pfw_wire nodes;
} pfw_node_list;

static inline pfw_node_list pfw_node_list_over(pfw_bytes bytes)
{
    pfw_node_list list = {.nodes = pfw_wire_over(bytes)};

    list.blooms = pfw_piece_get(&list.nodes);
    return list;
}

#endif
