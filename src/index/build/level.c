#include "index/build/level.h"

#include "sketch/bloom.h"

struct pfw_level_node {
    pfw_node node;
    size_t series_end;
};

void pfw_level_free(pfw_level *level)
{
    free(level->nodes.items);
    free(level->series.items);
    free(level->columns.items);
    pfw_buffer_free(&level->blooms);
    pfw_counts_free(&level->hashes);
    for (size_t at = 0; at < PFW_COUNT_OF(level->scratch); at++)
        pfw_buffer_free(&level->scratch[at]);
}

void pfw_level_clear(pfw_level *level)
{
    level->chunks = 0;
    level->nodes.count = level->series.count = level->columns.count = 0;
    level->blooms.length = 0;
    pfw_counts_clear(&level->hashes);
    level->has_too_many_hashes = false;
}

size_t pfw_level_bytes(const pfw_level *level)
{
    return level->series.count * sizeof *level->series.items +
           level->columns.count * sizeof *level->columns.items + level->blooms.length;
}

void pfw_level_add_column(pfw_level *level, const pfw_column_summary *column)
{
    level->failed |= !PFW_PUSH(level->columns, *column);
}

static int by_id(const void *a, const void *b)
{
    return PFW_COMPARE(((const pfw_column_summary *)a)->id, ((const pfw_column_summary *)b)->id);
}

static size_t first_loose_column(const pfw_level *level)
{
    const pfw_level_series *last =
        level->series.count ? &level->series.items[level->series.count - 1] : NULL;

    return last ? last->first_column + last->column_count : 0;
}

static void sort_loose_columns(pfw_level *level)
{
    size_t first = first_loose_column(level);
    bool is_sorted = true;

    for (size_t at = first + 1; at < level->columns.count; at++)
        is_sorted &= level->columns.items[at - 1].id <= level->columns.items[at].id;
    if (!is_sorted)
        qsort(level->columns.items + first, level->columns.count - first,
              sizeof(pfw_column_summary), by_id);
}

void pfw_level_add_series(pfw_level *level, const pfw_entry *entry)
{
    size_t first = first_loose_column(level);

    if (level->failed)
        return;
    sort_loose_columns(level);

    pfw_series_summary summary = {*entry, level->columns.items + first,
                                  level->columns.count - first};
    pfw_series_summary_bound(&summary);
    level->failed |=
        !PFW_PUSH(level->series, (pfw_level_series){summary.entry, first, summary.column_count});
}

void pfw_level_add_node(pfw_level *level, pfw_node node, pfw_bytes bloom)
{
    node.bloom_length = bloom.length;
    level->chunks += node.chunks;
    level->failed |= !PFW_PUSH(level->nodes, (struct pfw_level_node){node, level->series.count});
    pfw_buffer_add(&level->blooms, bloom);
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
    extent->failed |= level->failed || level->blooms.failed || level->hashes.failed;
    for (size_t at = 0; at < PFW_COUNT_OF(level->scratch); at++)
        extent->failed |= level->scratch[at].failed;
}

void pfw_level_put_list(pfw_level *level, pfw_buffer *extent, pfw_buffer *out)
{
    pfw_buffer *summary = &level->scratch[1];
    size_t next = 0;

    pfw_piece_put(out, pfw_piece_add(extent, pfw_buffer_bytes(&level->blooms)));
    for (size_t at = 0; at < level->nodes.count; at++) {
        pfw_node node = level->nodes.items[at].node;

        for (summary->length = 0; next < level->nodes.items[at].series_end; next++) {
            const pfw_level_series *series = &level->series.items[next];
            pfw_series_summary whole = {series->entry, level->columns.items + series->first_column,
                                        series->column_count};

            pfw_series_summary_put(summary, &whole, &level->scratch[2]);
        }
        node.summary = pfw_buffer_bytes(summary);
        pfw_node_put(out, &node);
    }
    pass_on_failure(level, extent);
}

static void copy_columns(const pfw_level *level, const pfw_level_series *series, pfw_level *parent)
{
    for (size_t at = 0; at < series->column_count; at++)
        pfw_level_add_column(parent, &level->columns.items[series->first_column + at]);
}

/* Merges the loose columns that share an id. One that some of the nodes lack has missing values. */
static void merge_loose_columns(pfw_level *level, size_t node_count)
{
    pfw_column_summary *columns = level->columns.items;
    size_t kept = first_loose_column(level);

    sort_loose_columns(level);
    for (size_t first = kept, end = kept; first < level->columns.count; first = end) {
        pfw_column_summary merged = {
            .id = columns[first].id, .numbers = PFW_NO_BOUNDS, .texts = PFW_NO_BOUNDS};

        for (; end < level->columns.count && columns[end].id == merged.id; end++) {
            merged.flags |= columns[end].flags & ~PFW_COLUMN_PLACES;
            pfw_bounds_add(&merged.numbers, columns[end].numbers);
            pfw_bounds_add(&merged.texts, columns[end].texts);
        }
        merged.flags |= end - first < node_count ? PFW_COLUMN_HAS_MISSING : 0;
        columns[kept++] = merged;
    }
    level->columns.count = kept;
}

static int by_series(const void *a, const void *b)
{
    return PFW_COMPARE(((const pfw_level_series *)a)->entry.series,
                       ((const pfw_level_series *)b)->entry.series);
}

static void merge_series(pfw_level *level, pfw_level *parent)
{
    const pfw_level_series *series = level->series.items;

    qsort(level->series.items, level->series.count, sizeof *series, by_series);
    for (size_t first = 0, end = 0; first < level->series.count; first = end) {
        pfw_entry merged = {.series = series[first].entry.series, .last_end = INT64_MIN};

        for (; end < level->series.count && series[end].entry.series == merged.series; end++) {
            const pfw_entry *entry = &series[end].entry;

            merged.rows += entry->rows;
            merged.calls += entry->calls;
            merged.last_end = PFW_MAX(merged.last_end, entry->last_end);
            merged.dur_sum += entry->dur_sum;
            merged.size_sum += entry->size_sum;
            pfw_squares_merge(&merged.dur_squares, entry->dur_squares);
            copy_columns(level, &series[end], parent);
        }
        merge_loose_columns(parent, end - first);
        pfw_level_add_series(parent, &merged);
    }
}

/* The result is in the level's scratch. */
static pfw_bytes make_bloom(pfw_level *level)
{
    pfw_buffer *bloom = &level->scratch[0];

    bloom->length = 0;
    if (level->has_too_many_hashes)
        return pfw_buffer_bytes(bloom);

    uint64_t *hashes = malloc((level->hashes.used + 1) * sizeof *hashes);
    level->failed |= !hashes;
    pfw_counts_gather(&level->hashes);
    for (size_t at = 0; hashes && at < level->hashes.used; at++)
        hashes[at] = level->hashes.slots[at].key;

    pfw_bloom_write(bloom, hashes, hashes ? level->hashes.used : 0);
    free(hashes);
    return pfw_buffer_bytes(bloom);
}

void pfw_level_close(pfw_level *level, pfw_level *parent, pfw_buffer *extent)
{
    if (level->nodes.count == 1 && !level->failed) {
        for (size_t at = 0; at < level->series.count; at++) {
            copy_columns(level, &level->series.items[at], parent);
            pfw_level_add_series(parent, &level->series.items[at].entry);
        }
        pfw_level_add_node(parent, level->nodes.items[0].node, pfw_buffer_bytes(&level->blooms));
    } else if (level->nodes.count && !level->failed) {
        pfw_node node = {.chunks = level->chunks};

        level->scratch[0].length = 0;
        pfw_level_put_list(level, extent, &level->scratch[0]);
        node.children = pfw_piece_add(extent, pfw_buffer_bytes(&level->scratch[0]));
        merge_series(level, parent);
        pfw_level_add_node(parent, node, make_bloom(level));
    }
    pass_on_failure(level, extent);
    pfw_level_clear(level);
}
