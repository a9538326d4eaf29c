#include "index/build/level.h"

#include "sketch/bloom.h"

void pfw_level_free(pfw_level *level)
{
    pfw_buffer_free(&level->nodes);
    pfw_buffer_free(&level->blooms);
    pfw_summary_free(&level->summary);
    pfw_counts_free(&level->bins);
    pfw_counts_free(&level->hashes);
    pfw_buffer_free(&level->scratch);
}

void pfw_level_clear(pfw_level *level)
{
    level->node_count = 0;
    level->chunks = 0;
    level->nodes.length = 0;
    level->blooms.length = 0;
    pfw_summary_clear(&level->summary);
    pfw_counts_clear(&level->bins);
    pfw_counts_clear(&level->hashes);
    level->has_too_many_hashes = false;
}

static void count_node(pfw_level *level, uint64_t chunks, const pfw_summary *summary)
{
    level->node_count++;
    level->chunks += chunks;
    level->failed |= !pfw_summary_merge(&level->summary, summary);
}

void pfw_level_add(pfw_level *level, pfw_node node, const pfw_summary *summary, pfw_bytes bloom)
{
    level->scratch.length = 0;
    pfw_summary_put(&level->scratch, summary);
    node.summary = pfw_buffer_bytes(&level->scratch);
    node.bloom_length = bloom.length;

    pfw_node_put(&level->nodes, &node);
    pfw_buffer_add(&level->blooms, bloom);
    count_node(level, node.chunks, summary);
}

void pfw_level_add_hashes(pfw_level *level, const uint64_t *hashes, size_t count, size_t limit)
{
    for (size_t at = 0; at < count && !level->has_too_many_hashes; at++) {

        pfw_counts_add(&level->hashes, hashes[at], 1);
        level->has_too_many_hashes = level->hashes.used > limit;
    }
}

static void pass_on_failure(const pfw_level *level, pfw_buffer *extent)
{
    extent->failed |= level->failed || level->nodes.failed || level->blooms.failed ||
                      level->bins.failed || level->hashes.failed || level->scratch.failed;
}

void pfw_level_put_list(pfw_level *level, pfw_buffer *extent, pfw_buffer *out)
{
    pfw_piece_put(out, pfw_piece_add(extent, pfw_buffer_bytes(&level->blooms)));
    pfw_buffer_add(out, pfw_buffer_bytes(&level->nodes));
    pass_on_failure(level, extent);
}

static int by_key(const void *a, const void *b)
{
    uint64_t first = ((const pfw_count *)a)->key;
    uint64_t second = ((const pfw_count *)b)->key;

    return PFW_COMPARE(first, second);
}

static pfw_piece add_sketches(pfw_level *level, pfw_buffer *extent)
{
    uint64_t previous = 0;

    pfw_counts_gather(&level->bins);
    if (level->bins.used)
        qsort(level->bins.slots, level->bins.used, sizeof(pfw_count), by_key);

    level->scratch.length = 0;
    for (size_t at = 0; at < level->bins.used; at++) {
        pfw_put_unsigned(&level->scratch, level->bins.slots[at].key - previous);
        pfw_put_unsigned(&level->scratch, level->bins.slots[at].count);
        previous = level->bins.slots[at].key;
    }
    return pfw_piece_add(extent, pfw_buffer_bytes(&level->scratch));
}

/* The result is in the level's scratch. */
static pfw_bytes make_bloom(pfw_level *level)
{
    level->scratch.length = 0;
    if (level->has_too_many_hashes)
        return pfw_buffer_bytes(&level->scratch);

    uint64_t *hashes = malloc((level->hashes.used + 1) * sizeof *hashes);
    level->failed |= !hashes;
    pfw_counts_gather(&level->hashes);
    for (size_t at = 0; hashes && at < level->hashes.used; at++)
        hashes[at] = level->hashes.slots[at].key;

    pfw_bloom_write(&level->scratch, hashes, hashes ? level->hashes.used : 0);
    free(hashes);
    return pfw_buffer_bytes(&level->scratch);
}

void pfw_level_close(pfw_level *level, pfw_level *parent, pfw_buffer *extent)
{
    if (level->node_count == 1) {
        pfw_buffer_add(&parent->nodes, pfw_buffer_bytes(&level->nodes));
        pfw_buffer_add(&parent->blooms, pfw_buffer_bytes(&level->blooms));
        count_node(parent, level->chunks, &level->summary);
    } else if (level->node_count) {
        pfw_node node = {.chunks = level->chunks, .sketches = add_sketches(level, extent)};

        level->scratch.length = 0;
        pfw_level_put_list(level, extent, &level->scratch);
        node.children = pfw_piece_add(extent, pfw_buffer_bytes(&level->scratch));
        pfw_level_add(parent, node, &level->summary, make_bloom(level));
    }
    pass_on_failure(level, extent);
    pfw_level_clear(level);
}
