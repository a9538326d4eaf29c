#include "index/build/extent_writer.h"

#include "index/format/file_table.h"
#include "index/format/text_pages.h"

enum {
    FULL_CHUNKS = 1024,
    FULL_BYTES = 16 << 20,
    FULL_SERIES = 1 << 15,
    /* With more distinct values, a bloom is about as large as those below, which serve too. */
    MOST_GROUP_HASHES = 2500,
    MOST_EXTENT_HASHES = 20000,
};

static void forget_values(pfw_extent_writer *writer)
{
    for (size_t at = 0; at < writer->texts.count; at++)
        pfw_dictionary_free(&writer->texts.items[at]);
    writer->texts.count = writer->text_bytes = 0;
    pfw_value_counts_free(&writer->counts);
}

void pfw_extent_writer_free(pfw_extent_writer *writer)
{
    forget_values(writer);
    free(writer->texts.items);
    pfw_row_group_free(&writer->row_group);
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
    free(writer->map.items);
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
    forget_values(writer);
    pfw_level_clear(&writer->root);
}

bool pfw_extent_writer_is_full(const pfw_extent_writer *writer)
{
    size_t bytes = writer->bytes.length + writer->row_group.bytes.length + writer->text_bytes +
                   pfw_dictionary_bytes(&writer->series) + pfw_dictionary_bytes(&writer->keys) +
                   pfw_dictionary_bytes(&writer->files) + pfw_level_bytes(&writer->chunks) +
                   pfw_level_bytes(&writer->groups);

    for (size_t table = 0; table < PFW_TABLE_COUNT; table++)
        bytes += writer->tables[table].length;
    return bytes >= FULL_BYTES + (writer->has_little_left ? FULL_BYTES / 2 : 0) ||
           writer->groups.chunks >= FULL_CHUNKS || writer->series.keys.count >= FULL_SERIES;
}

static void close_row_group(pfw_extent_writer *writer)
{
    /* A trace this long may well fill the extent, and growing by steps would strand memory. */
    if (writer->chunks.chunks == PFW_GROUP_CHUNKS && writer->bytes.length < FULL_BYTES)
        pfw_buffer_room(&writer->bytes, FULL_BYTES - writer->bytes.length);
    pfw_row_group_write(&writer->row_group, &writer->bytes, writer->chunks.columns.items,
                        writer->chunks.columns.count);
    pfw_level_close(&writer->chunks, &writer->groups, &writer->bytes);
}

static pfw_status add_rows(pfw_extent_writer *writer, const pfw_chunk *chunk,
                           const pfw_parsed *parsed, pfw_encoder *encoder, pfw_error *error)
{
    bool has_siblings = !chunk->is_last || writer->chunks.chunks || writer->groups.chunks;
    const uint64_t *hashes = encoder->columns.hashes.items;
    size_t hash_count = has_siblings ? encoder->columns.hashes.count : 0;
    pfw_node node = {.chunks = 1, .place = chunk->place, .lines = parsed->lines};

    if (!pfw_extent_writer_add_columns(writer, parsed, encoder,
                                       has_siblings && !writer->without_value_counts))
        return pfw_fail_memory(error);
    pfw_level_add_hashes(&writer->chunks, hashes, hash_count, MOST_GROUP_HASHES);
    pfw_level_add_hashes(&writer->groups, hashes, hash_count, MOST_EXTENT_HASHES);

    node.order = pfw_piece_add(&writer->bytes, pfw_buffer_bytes(&encoder->order));
    node.window = pfw_piece_add(&writer->bytes, pfw_buffer_bytes(&encoder->window));
    pfw_level_add_node(&writer->chunks, node, pfw_buffer_bytes(&encoder->bloom));
    if (writer->chunks.chunks == PFW_GROUP_CHUNKS)
        close_row_group(writer);
    return pfw_buffer_status(&writer->bytes, error);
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
    pfw_process_writer_add(&writer->processes, parsed, encoder->series.items);
    return parsed->rows ? add_rows(writer, chunk, parsed, encoder, error) : PFW_OK;
}

/* A root that is a chunk refers to its values instead. */
static void put_value_counts(pfw_extent_writer *writer)
{
    pfw_level *root = &writer->root;

    for (size_t at = 0; root->chunks > 1 && !root->failed && at < root->series.count; at++) {
        const pfw_level_series *series = &root->series.items[at];

        for (size_t column = 0; column < series->column_count; column++)
            pfw_value_counts_put(&writer->counts, pfw_integer_kernels_choose(), &writer->bytes,
                                 &series->entry,
                                 &root->columns.items[series->first_column + column]);
    }
}

static void put_tables(pfw_extent_writer *writer, pfw_codec *codec)
{
    pfw_buffer *packed = &writer->names; /* not yet in use */

    pfw_file_table_put(&writer->tables[PFW_TABLE_FILES], &writer->files,
                       pfw_buffer_bytes(&writer->tables[PFW_TABLE_DECLARED_HASHES]));

    for (pfw_extent_table table = 0; table < PFW_TABLE_COUNT; table++) {
        pfw_bytes bytes = pfw_buffer_bytes(&writer->tables[table]);
        bool is_hashes = table == PFW_TABLE_DECLARED_HASHES;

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
    for (size_t at = 0; at < writer->keys.keys.count; at++) {
        const pfw_dictionary *texts = &writer->texts.items[at];

        pfw_put_string(head, writer->keys.keys.items[at]);
        pfw_put_unsigned(head, texts->keys.count);
        pfw_piece_put(
            head, pfw_text_pages_put(codec, &writer->bytes, texts->keys.items, texts->keys.count));
    }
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
    size_t count = writer->root.series.count;
    pfw_series *series = calloc(count + 1, sizeof *series);

    if (!series)
        return false;
    extent->time_ns = PFW_NO_BOUNDS;
    extent->pid = PFW_NO_BOUNDS;
    for (size_t at = 0; at < count; at++) {
        const pfw_entry *entry = &writer->root.series.items[at].entry;
        pfw_wire in = pfw_wire_over(writer->series.keys.items[entry->series]);

        pfw_series_get(&in, &series[at]);
        outline_series(extent, &series[at], entry);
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
    close_row_group(writer);
    pfw_level_close(&writer->groups, &writer->root, &writer->bytes);
    put_value_counts(writer);
    put_head(writer, codec, extent);

    extent->chunks = writer->root.chunks;
    if (writer->bytes.failed || writer->head.failed || !outline(writer, extent) ||
        !pfw_process_writer_finish(&writer->processes))
        return pfw_fail_memory(error);
    extent->processes = pfw_buffer_bytes(&writer->processes.bytes);
    return PFW_OK;
}
