/* Adds an encoded chunk to its extent: gives its series, keys and texts the extent's numbers, and
 * hands its columns to the row group. Chunks take turns here, so this does as little as it can. */
#include "index/build/extent_writer.h"

#define ALL_SERIES UINT32_MAX

enum {
    DUPLICATE_CANDIDATES = 16
};

typedef struct {
    pfw_extent_writer *writer;
    pfw_column_encoder *columns;
    const pfw_integer_kernels *kernels;
    size_t bytes_start;   /* of the chunk's columns, in the row group */
    uint32_t *series_ids; /* each by the chunk's own number */
    uint32_t *key_ids;
    uint32_t *file_ids;
    uint32_t *text_ids; /* of the current column */
    size_t file_count;
    bool has_file_map;
    pfw_column_piece file_map;
} chunk_writer;

static bool number_all(chunk_writer *self, const pfw_parsed *parsed)
{
    pfw_extent_writer *writer = self->writer;
    const pfw_dictionary *keys = &parsed->arguments.keys;
    size_t series_count = parsed->series_keys.keys.count;

    self->file_count = parsed->file_references.count;
    if (!PFW_RESERVE(writer->ids,
                     series_count + keys->keys.count + self->file_count + parsed->rows) ||
        !PFW_RESERVE(writer->map, self->file_count + parsed->rows))
        return false;
    self->series_ids = writer->ids.items;
    self->key_ids = self->series_ids + series_count;
    self->file_ids = self->key_ids + keys->keys.count;
    self->text_ids = self->file_ids + self->file_count;

    return pfw_dictionary_add_many(&writer->series, parsed->series_keys.keys.items, series_count,
                                   self->series_ids) &&
           pfw_dictionary_add_many(&writer->keys, keys->keys.items, keys->keys.count,
                                   self->key_ids) &&
           pfw_dictionary_add_many(&writer->files, parsed->file_references.items, self->file_count,
                                   self->file_ids) &&
           PFW_EXTEND(writer->texts, writer->keys.keys.count);
}

static pfw_column_piece add_map(chunk_writer *self, uint32_t series, uint32_t column,
                                const uint32_t *ids, size_t count)
{
    pfw_row_group *group = &self->writer->row_group;
    size_t start = group->bytes.length;

    for (size_t at = 0; at < count; at++)
        self->writer->map.items[at] = ids[at];
    pfw_column_put_map(self->kernels, &group->bytes, self->writer->map.items, count);
    return pfw_row_group_add(group, series, column, true, pfw_piece_since(&group->bytes, start));
}

static bool number_texts(chunk_writer *self, const pfw_encoded_column *encoded, uint32_t key)
{
    pfw_dictionary *dictionary = &self->writer->texts.items[key];
    size_t bytes_before = pfw_dictionary_bytes(dictionary);
    bool is_done =
        pfw_dictionary_add_many(dictionary, self->columns->texts.items + encoded->first_text,
                                encoded->text_count, self->text_ids);

    self->writer->text_bytes += pfw_dictionary_bytes(dictionary) - bytes_before;
    return is_done;
}

/* Bounds a column's texts and maps them, and gives its counts the extent's numbers. */
static void map_texts(chunk_writer *self, uint32_t series, const pfw_encoded_column *encoded,
                      pfw_column_summary *column)
{
    pfw_value_count *counts = self->columns->counts.items + encoded->first_count;
    bool is_file = column->id == PFW_COLUMN_FILE;
    const uint32_t *ids = is_file ? self->file_ids : self->text_ids;

    for (size_t at = 0; at < encoded->text_count; at++)
        pfw_bounds_add(&column->texts, (pfw_bounds){ids[at], ids[at]});
    for (size_t at = 0; at < encoded->count_count; at++) {
        if (!pfw_cell_is_text(counts[at].cell))
            continue;

        uint32_t id = ids[pfw_text_number(counts[at].cell)];
        counts[at].cell = PFW_FIRST_TEXT + id;
        pfw_bounds_add(&column->texts, (pfw_bounds){id, id});
    }
    if (!(column->flags & PFW_COLUMN_IS_STORED))
        return;

    /* The series of a chunk work on the same files, so they share one map. */
    if (is_file && !self->has_file_map)
        self->file_map = add_map(self, ALL_SERIES, PFW_COLUMN_FILE, ids, self->file_count);
    self->has_file_map |= is_file;
    column->flags |= PFW_COLUMN_IS_MAPPED;
    column->map =
        is_file ? self->file_map : add_map(self, series, column->id, ids, encoded->text_count);
}

/* first is the series' first column; those before this one have been added. */
static void hold_values(chunk_writer *self, uint32_t series, const pfw_encoded_column *first,
                        pfw_encoded_column *encoded, pfw_column_summary *column)
{
    pfw_piece piece = column->values.piece;

    for (const pfw_encoded_column *other = first;
         other < encoded && other < first + DUPLICATE_CANDIDATES; other++) {
        if (other->summary.flags & PFW_COLUMN_IS_STORED &&
            other->summary.values.piece.offset == piece.offset) {
            column->values.rest = encoded->summary.values.rest = other->summary.values.rest;
            return;
        }
    }
    piece.offset += self->bytes_start;
    column->values = pfw_row_group_add(&self->writer->row_group, series, column->id, false, piece);
    encoded->summary.values.rest = column->values.rest;
}

static bool add_column(chunk_writer *self, uint32_t series, bool is_counted,
                       const pfw_encoded_column *first, pfw_encoded_column *encoded)
{
    pfw_column_summary column = encoded->summary;
    const pfw_value_count *counts = self->columns->counts.items + encoded->first_count;

    if (column.id >= PFW_COLUMN_FIRST_KEY)
        column.id = PFW_COLUMN_FIRST_KEY + self->key_ids[column.id - PFW_COLUMN_FIRST_KEY];
    if (encoded->text_count && !number_texts(self, encoded, column.id - PFW_COLUMN_FIRST_KEY))
        return false;
    if (column.flags & PFW_COLUMN_IS_STORED)
        hold_values(self, series, first, encoded, &column);
    if (column.flags & PFW_COLUMN_HAS_TEXTS)
        map_texts(self, series, encoded, &column);

    if (is_counted && column.id != PFW_COLUMN_TS)
        pfw_value_counts_add(&self->writer->counts, series, column.id, counts,
                             encoded->count_count);
    pfw_level_add_column(&self->writer->chunks, &column);
    return true;
}

bool pfw_extent_writer_add_columns(pfw_extent_writer *writer, const pfw_parsed *parsed,
                                   pfw_encoder *encoder, bool is_counted)
{
    chunk_writer self = {writer, &encoder->columns, encoder->columns.kernels,
                         .bytes_start = writer->row_group.bytes.length};
    pfw_encoded_column *first = encoder->columns.list.items;

    if (!number_all(&self, parsed))
        return false;
    pfw_buffer_add(&writer->row_group.bytes, pfw_buffer_bytes(&encoder->columns.bytes));

    for (size_t at = 0; at < encoder->series.count; at++) {
        pfw_entry entry = encoder->series.items[at].entry;
        size_t count = encoder->series.items[at].column_count;
        bool is_aggregated = pfw_parsed_series(parsed, at).flags & PFW_SERIES_AGGREGATED;

        entry.series = self.series_ids[at];
        for (size_t column = 0; column < count; column++) {
            if (!add_column(&self, entry.series, is_counted && !is_aggregated, first,
                            first + column))
                return false;
        }
        pfw_level_add_series(&writer->chunks, &entry);
        first += count;
    }
    return !writer->counts.failed;
}
