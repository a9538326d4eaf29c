#include "index/build/extent_writer.h"

enum {
    FULL_CHUNKS = PFW_GROUP_CHUNKS * PFW_GROUP_CHUNKS,
    FULL_BYTES = 10 << 20,
    FULL_SERIES = 1 << 15,
    /* With more distinct values, a bloom is about as large as those below, which serve too. */
    MOST_GROUP_HASHES = 2500,
    MOST_EXTENT_HASHES = 20000,
};

void pfw_extent_writer_free(pfw_extent_writer *writer)
{
    pfw_buffer_free(&writer->bytes);
    for (size_t table = 0; table < PFW_TABLE_COUNT; table++)
        pfw_buffer_free(&writer->tables[table]);
    pfw_dictionary_free(&writer->series);
    pfw_dictionary_free(&writer->keys);
    pfw_dictionary_free(&writer->files);
    pfw_level_free(&writer->chunks);
    pfw_level_free(&writer->groups);
    pfw_level_free(&writer->root);
    free(writer->ids.items);
    pfw_process_writer_free(&writer->processes);
    pfw_buffer_free(&writer->head);
    pfw_buffer_free(&writer->names);
}

void pfw_extent_writer_clear(pfw_extent_writer *writer)
{
    writer->bytes.length = 0;
    for (size_t table = 0; table < PFW_TABLE_COUNT; table++)
        writer->tables[table].length = 0;
    pfw_dictionary_clear(&writer->series);
    pfw_dictionary_clear(&writer->keys);
    pfw_dictionary_clear(&writer->files);
    pfw_level_clear(&writer->root);
}

bool pfw_extent_writer_is_full(const pfw_extent_writer *writer)
{
    size_t bytes = writer->bytes.length + writer->series.storage.total_bytes +
                   writer->keys.storage.total_bytes + writer->files.storage.total_bytes +
                   (writer->groups.bins.used + writer->chunks.bins.used) * sizeof(pfw_count);

    for (size_t table = 0; table < PFW_TABLE_COUNT; table++)
        bytes += writer->tables[table].length;
    return bytes >= FULL_BYTES || writer->groups.chunks >= FULL_CHUNKS ||
           writer->series.keys.count >= FULL_SERIES;
}

/* Sets writer->ids to the extent's id for each of a parsed chunk's keys. */
static bool map_ids(pfw_extent_writer *writer, pfw_dictionary *into, const pfw_bytes *keys,
                    size_t count)
{
    return PFW_RESERVE(writer->ids, count) &&
           pfw_dictionary_add_many(into, keys, count, writer->ids.items);
}

/* Leaves the series' ids in writer->ids. */
static bool adopt_ids(pfw_extent_writer *writer, const pfw_parsed *parsed, pfw_encoder *encoder)
{
    pfw_summary *summary = &encoder->summary;

    if (!map_ids(writer, &writer->files, parsed->file_references.items,
                 parsed->file_references.count))
        return false;
    pfw_encoder_add_files(encoder, parsed, writer->ids.items);

    if (!map_ids(writer, &writer->keys, parsed->arguments.keys.keys.items,
                 summary->arguments.count))
        return false;
    for (size_t at = 0; at < summary->arguments.count; at++)
        summary->arguments.items[at].key = writer->ids.items[at];

    if (!map_ids(writer, &writer->series, parsed->series_keys.keys.items, summary->entries.count))
        return false;
    for (size_t at = 0; at < summary->entries.count; at++)
        summary->entries.items[at].series = writer->ids.items[at];
    return !encoder->columns.failed;
}

static void add_to_sketches(pfw_extent_writer *writer, const pfw_parsed *parsed,
                            const unsigned *flags)
{
    const pfw_aggregated *aggregated = parsed->aggregated.items;
    const uint32_t *ids = writer->ids.items;

    for (size_t row = 0, rows = parsed->rows; row < rows; row++) {
        uint32_t series = parsed->series[row];
        uint64_t calls =
            flags[series] & PFW_SERIES_AGGREGATED ? (uint64_t)(aggregated++)->calls : 1;

        if (flags[series] & PFW_SERIES_HAS_DUR)
            pfw_counts_add(&writer->chunks.bins, pfw_bin_key(ids[series], parsed->dur_ns[row]),
                           calls);
    }
}

static void add_to_upper_levels(pfw_extent_writer *writer, const pfw_parsed *parsed,
                                const pfw_encoder *encoder)
{
    const uint64_t *hashes = parsed->arguments.hashes.items;
    size_t count = parsed->arguments.hashes.count;

    pfw_level_add_hashes(&writer->chunks, hashes, count, MOST_GROUP_HASHES);
    pfw_level_add_hashes(&writer->groups, hashes, count, MOST_EXTENT_HASHES);
    if (!writer->without_sketches)
        add_to_sketches(writer, parsed, encoder->flags.items);
}

static void close_group(pfw_extent_writer *writer)
{
    /* A trace this long may well fill the extent, and growing by steps would strand memory. */
    if (writer->chunks.chunks == PFW_GROUP_CHUNKS && writer->bytes.length < FULL_BYTES)
        pfw_buffer_room(&writer->bytes, FULL_BYTES - writer->bytes.length);
    pfw_counts_merge(&writer->groups.bins, &writer->chunks.bins);
    pfw_level_close(&writer->chunks, &writer->groups, &writer->bytes);
}

pfw_status pfw_extent_writer_add(pfw_extent_writer *writer, const pfw_chunk *chunk,
                                 const pfw_parsed *parsed, pfw_encoder *encoder, pfw_error *error)
{
    pfw_buffer *tables = writer->tables;

    pfw_buffer_add(&tables[PFW_TABLE_DECLARED_HASHES], pfw_buffer_bytes(&parsed->declared_hashes));
    pfw_buffer_add(&tables[PFW_TABLE_DECLARED_NAMES], pfw_buffer_bytes(&parsed->declared_names));
    pfw_buffer_add(&tables[PFW_TABLE_FACTS], pfw_buffer_bytes(&parsed->facts));
    for (size_t at = 0; at < parsed->units.by_id.count; at++)
        pfw_time_unit_put(&tables[PFW_TABLE_UNITS], parsed->units.by_id.items[at]);
    pfw_process_writer_add(&writer->processes, parsed, &encoder->summary);
    if (!parsed->rows)
        return PFW_OK;

    if (!adopt_ids(writer, parsed, encoder))
        return pfw_fail_memory(error);
    if (!chunk->is_last || writer->chunks.chunks || writer->groups.chunks)
        add_to_upper_levels(writer, parsed, encoder);

    pfw_node node = {.chunks = 1, .place = chunk->place, .lines = parsed->lines};
    node.columns = pfw_piece_add(&writer->bytes, pfw_buffer_bytes(&encoder->columns));
    node.lanes = pfw_piece_add(&writer->bytes, pfw_buffer_bytes(&encoder->lanes));
    node.window = pfw_piece_add(&writer->bytes, pfw_buffer_bytes(&encoder->window));
    pfw_level_add(&writer->chunks, node, &encoder->summary, pfw_buffer_bytes(&encoder->bloom));

    if (writer->chunks.chunks == PFW_GROUP_CHUNKS)
        close_group(writer);
    return pfw_buffer_status(&writer->bytes, error);
}

static void put_tables(pfw_extent_writer *writer, pfw_codec *codec)
{
    pfw_buffer *packed = &writer->names; /* not yet in use */

    for (size_t at = 0; at < writer->files.keys.count; at++)
        pfw_put_string(&writer->tables[PFW_TABLE_FILES], writer->files.keys.items[at]);

    for (pfw_extent_table table = 0; table < PFW_TABLE_COUNT; table++) {
        pfw_bytes bytes = pfw_buffer_bytes(&writer->tables[table]);
        bool is_hashes =
            table == PFW_TABLE_DECLARED_HASHES ||
            (table == PFW_TABLE_FILES && writer->tables[PFW_TABLE_DECLARED_HASHES].length);

        packed->length = 0;
        if (bytes.length)
            pfw_codec_put_bytes(codec, packed, bytes,
                                is_hashes ? PFW_PACK_NOISE : PFW_PACK_REPEATS);
        pfw_piece_put(&writer->head, pfw_piece_add(&writer->bytes, pfw_buffer_bytes(packed)));
        writer->bytes.failed |= writer->tables[table].failed;
    }
}

static void put_head(pfw_extent_writer *writer, pfw_codec *codec, pfw_extent *extent)
{
    pfw_buffer *head = &writer->head;

    head->length = 0;
    put_tables(writer, codec);
    pfw_put_unsigned(head, writer->series.keys.count);
    for (size_t at = 0; at < writer->series.keys.count; at++)
        pfw_buffer_add(head, writer->series.keys.items[at]);
    pfw_put_unsigned(head, writer->keys.keys.count);
    for (size_t at = 0; at < writer->keys.keys.count; at++)
        pfw_put_string(head, writer->keys.keys.items[at]);
    pfw_level_put_list(&writer->root, &writer->bytes, head);

    pfw_piece piece = pfw_piece_add(&writer->bytes, pfw_buffer_bytes(head));
    extent->length = writer->bytes.length;
    extent->head_length = piece.length;
    extent->head_hash = piece.hash;
}

static void outline_series(pfw_extent *extent, const pfw_series *series, const pfw_entry *entry)
{
    if (series->flags & PFW_SERIES_COUNTER)
        extent->counters += entry->calls;
    else
        extent->events += entry->calls;
    if (series->flags & PFW_SERIES_AGGREGATED)
        extent->aggregated_calls += entry->calls;
    if (series->flags & PFW_SERIES_HAS_PID)
        pfw_bounds_add(&extent->pid, (pfw_bounds){series->pid, series->pid});

    pfw_bounds_add(&extent->time_ns, entry->ts);
    pfw_bounds_add(&extent->time_ns, (pfw_bounds){entry->ts.least, entry->last_end});
    extent->longest_ns = PFW_MAX(extent->longest_ns, entry->dur.most);
}

static int by_cat_and_name(const void *a, const void *b)
{
    const pfw_series *first = a;
    const pfw_series *second = b;
    int order = pfw_bytes_compare(first->cat, second->cat);

    return order ? order : pfw_bytes_compare(first->name, second->name);
}

static bool outline(pfw_extent_writer *writer, pfw_extent *extent)
{
    size_t count = writer->root.summary.entries.count;
    pfw_series *series = calloc(count + 1, sizeof *series);

    if (!series)
        return false;
    extent->time_ns = PFW_NO_BOUNDS;
    extent->pid = PFW_NO_BOUNDS;
    for (size_t at = 0; at < count; at++) {
        pfw_wire in = pfw_wire_over(writer->series.keys.items[at]);

        pfw_series_get(&in, &series[at]);
        outline_series(extent, &series[at], &writer->root.summary.entries.items[at]);
    }

    qsort(series, count, sizeof *series, by_cat_and_name);
    writer->names.length = 0;
    for (size_t at = 0; at < count; at++) {
        if (at && by_cat_and_name(&series[at - 1], &series[at]) == 0)
            continue;
        pfw_put_string(&writer->names, series[at].cat);
        pfw_put_string(&writer->names, series[at].name);
    }
    extent->names = pfw_buffer_bytes(&writer->names);
    free(series);
    return !writer->names.failed;
}

pfw_status pfw_extent_writer_finish(pfw_extent_writer *writer, pfw_codec *codec, pfw_extent *extent,
                                    pfw_error *error)
{
    close_group(writer);
    pfw_level_close(&writer->groups, &writer->root, &writer->bytes);
    put_head(writer, codec, extent);

    extent->chunks = writer->root.chunks;
    if (writer->bytes.failed || writer->head.failed || !outline(writer, extent) ||
        !pfw_process_writer_finish(&writer->processes))
        return pfw_fail_memory(error);
    extent->processes = pfw_buffer_bytes(&writer->processes.bytes);
    return PFW_OK;
}
