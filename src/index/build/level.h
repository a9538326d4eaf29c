/* Gathers the nodes of one level of an extent's tree, and closes them into one node of the next.
 * Empty when zeroed. A failed allocation is remembered, and reaches the extent's buffer. */
#ifndef PFW_INDEX_BUILD_LEVEL_H
#define PFW_INDEX_BUILD_LEVEL_H

#include "index/format/node.h"
#include "index/format/summary.h"
#include "sketch/counts.h"

typedef struct {
    pfw_entry entry;
    size_t first_column;
    size_t column_count;
} pfw_level_series;

typedef struct {
    uint64_t chunks;
    PFW_ARRAY(struct pfw_level_node) nodes;
    PFW_ARRAY(pfw_level_series) series;    /* of each node in turn */
    PFW_ARRAY(pfw_column_summary) columns; /* of each series in turn, in order of id */
    pfw_buffer blooms;

    pfw_counts hashes; /* of all that is below, for its bloom, until they are too many */
    bool has_too_many_hashes;
    pfw_buffer scratch[3];
    bool failed;
} pfw_level;

void pfw_level_free(pfw_level *level);

/* Empties it, but for its memory. */
void pfw_level_clear(pfw_level *level);

size_t pfw_level_bytes(const pfw_level *level);

/* A node is added after its series, and a series after its columns, which it sorts. The node's
 * summary and bloom_length come from those and from the bloom. */
void pfw_level_add_column(pfw_level *level, const pfw_column_summary *column);
void pfw_level_add_series(pfw_level *level, const pfw_entry *entry);
void pfw_level_add_node(pfw_level *level, pfw_node node, pfw_bytes bloom);

void pfw_level_add_hashes(pfw_level *level, const uint64_t *hashes, size_t count, size_t limit);

/* Appends the list of the level's nodes to out, and their blooms to the extent. */
void pfw_level_put_list(pfw_level *level, pfw_buffer *extent, pfw_buffer *out);

/* Makes the level's nodes, if it has any, one node of its parent, and empties it. */
void pfw_level_close(pfw_level *level, pfw_level *parent, pfw_buffer *extent);

#endif
