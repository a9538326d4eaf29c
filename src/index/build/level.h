/* Gathers the nodes of one level of an extent's tree, and closes them into one node of the next.
 * Empty when zeroed. A failed allocation is remembered, and reaches the extent's buffer. */
#ifndef PFW_INDEX_BUILD_LEVEL_H
#define PFW_INDEX_BUILD_LEVEL_H

#include "index/format/node.h"
#include "index/format/summary.h"
#include "sketch/counts.h"

typedef struct {
    size_t node_count;
    uint64_t chunks;
    pfw_buffer nodes;
    pfw_buffer blooms;

    /* Of all that is below. */
    pfw_summary summary;
    pfw_counts bins;   /* by pfw_bin_key */
    pfw_counts hashes; /* for its bloom, until they are too many */
    bool has_too_many_hashes;

    pfw_buffer scratch;
    bool failed;
} pfw_level;

void pfw_level_free(pfw_level *level);

/* The node's summary and bloom_length come from the other two. */
void pfw_level_add(pfw_level *level, pfw_node node, const pfw_summary *summary, pfw_bytes bloom);

void pfw_level_add_hashes(pfw_level *level, const uint64_t *hashes, size_t count, size_t limit);

/* Appends the list of the level's nodes to out, and their blooms to the extent. */
void pfw_level_put_list(pfw_level *level, pfw_buffer *extent, pfw_buffer *out);

/* Makes the level's nodes, if it has any, one node of its parent, and empties it. */
void pfw_level_close(pfw_level *level, pfw_level *parent, pfw_buffer *extent);

/* Empties it, but for its memory. */
void pfw_level_clear(pfw_level *level);

#endif
