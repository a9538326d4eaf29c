#include "index/paths/table_writer.h"

#include "index/format/packing.h"
#include "index/paths/front_coding.h"

/* One path or one small map costs the reading of a value, so values are as small as they can be
 * without lying in LMDB's tree: two pages, less room for the entry that ends them. */
enum {
    FULL_BLOCK_BYTES = 8000,
    FULL_MAPS_BYTES = 7000,
    PAGE_PLACES = 340,
};

void pfw_path_writer_free(pfw_path_writer *writer)
{
    pfw_buffer_free(&writer->first_path);
    pfw_buffer_free(&writer->last_path);
    pfw_buffer_free(&writer->offsets);
    pfw_buffer_free(&writer->entries);
    pfw_buffer_free(&writer->value);
    free(writer->places.items);
}

/* Does nothing if the value is empty, and leaves it so. */
static pfw_status put_value(pfw_path_writer *writer, char kind, uint64_t number, pfw_error *error)
{
    char key[PFW_PATH_KEY_BYTES];
    pfw_bytes value = pfw_buffer_bytes(&writer->value);

    PFW_TRY(pfw_buffer_status(&writer->value, error));
    writer->value.length = 0;
    if (!value.length)
        return PFW_OK;
    return pfw_transaction_put(writer->transaction, writer->id, pfw_path_key(kind, number, key),
                               value, error);
}

static pfw_status end_block(pfw_path_writer *writer, pfw_error *error)
{
    uint64_t start = writer->root.first_number + writer->root.path_count - writer->block_paths;

    if (!writer->block_paths)
        return PFW_OK;
    pfw_put_string(&writer->value, pfw_buffer_bytes(&writer->first_path));
    pfw_buffer_add(&writer->value, pfw_buffer_bytes(&writer->offsets));
    pfw_buffer_add(&writer->value, pfw_buffer_bytes(&writer->entries));
    writer->value.failed |= writer->first_path.failed || writer->last_path.failed ||
                            writer->offsets.failed || writer->entries.failed;
    writer->block_paths = 0;
    writer->first_path.length = writer->offsets.length = writer->entries.length = 0;
    return put_value(writer, PFW_PATH_KEY_BLOCK, start, error);
}

pfw_status pfw_path_writer_add_path(pfw_path_writer *writer, pfw_bytes path,
                                    const uint32_t *batches, size_t batch_count, pfw_error *error)
{
    pfw_buffer *entries = &writer->entries;
    bool starts_group = writer->block_paths % PFW_GROUP_PATHS == 0;

    if (writer->root.first_number + ++writer->root.path_count >= PFW_MOST_PATHS)
        return pfw_fail(error, PFW_BAD_INPUT, "the run has over two billion distinct paths");
    writer->root.has_bars |= memchr(path.data, '|', path.length) != NULL;
    if (!writer->block_paths++)
        pfw_buffer_add(&writer->first_path, path);
    if (starts_group) {
        pfw_buffer_add_byte(&writer->offsets, (char)entries->length);
        pfw_buffer_add_byte(&writer->offsets, (char)(entries->length >> 8));
    }

    pfw_put_change(entries,
                   pfw_buffer_bytes(starts_group ? &writer->first_path : &writer->last_path), path);
    for (size_t at = 0; writer->root.batch_count > 1 && at < batch_count; at++)
        pfw_put_unsigned(entries, (uint64_t)batches[at] << 1 | (at + 1 < batch_count));
    writer->last_path.length = 0;
    pfw_buffer_add(&writer->last_path, path);

    size_t bytes = writer->first_path.length + writer->offsets.length + entries->length;
    return bytes >= FULL_BLOCK_BYTES ? end_block(writer, error) : PFW_OK;
}

pfw_status pfw_path_writer_add_map(pfw_path_writer *writer, pfw_map_place place,
                                   const int64_t *numbers, size_t count, pfw_error *error)
{
    PFW_TRY(end_block(writer, error));
    if (writer->value.length >= FULL_MAPS_BYTES)
        PFW_TRY(put_value(writer, PFW_PATH_KEY_MAPS, writer->map_values++, error));

    place.value = writer->map_values;
    place.offset = (uint32_t)writer->value.length;
    place.file_count = (uint32_t)count;
    pfw_put_packed(pfw_integer_kernels_choose(), &writer->value, numbers, count);
    return PFW_PUSH(writer->places, place) ? PFW_OK : pfw_fail_memory(error);
}

static int by_extent_key(const void *a, const void *b)
{
    const pfw_map_place *first = a;
    const pfw_map_place *second = b;

    return PFW_COMPARE(first->extent_key, second->extent_key);
}

static pfw_status put_places(pfw_path_writer *writer, pfw_error *error)
{
    const pfw_map_place *places = writer->places.items;
    size_t count = writer->places.count;

    if (count)
        qsort(writer->places.items, count, sizeof *places, by_extent_key);
    for (size_t first = 0; first < count; first += PAGE_PLACES) {
        for (size_t at = first; at < PFW_MIN(first + PAGE_PLACES, count); at++) {
            pfw_put_fixed(&writer->value, places[at].extent_key);
            pfw_put_fixed(&writer->value, places[at].value | (uint64_t)places[at].offset << 32);
            pfw_put_fixed(&writer->value, places[at].batch | (uint64_t)places[at].is_settled << 32 |
                                              (uint64_t)places[at].file_count << 33);
        }
        PFW_TRY(put_value(writer, PFW_PATH_KEY_PLACES, places[first].extent_key, error));
    }
    return PFW_OK;
}

pfw_status pfw_path_writer_finish(pfw_path_writer *writer, pfw_error *error)
{
    const pfw_path_root *root = &writer->root;

    PFW_TRY(put_value(writer, PFW_PATH_KEY_MAPS, writer->map_values, error));
    PFW_TRY(put_places(writer, error));
    pfw_put_fixed(&writer->value, root->run_key);
    pfw_put_unsigned(&writer->value, root->first_number);
    pfw_put_unsigned(&writer->value, root->path_count);
    pfw_put_unsigned(&writer->value, root->batch_count);
    pfw_put_unsigned(&writer->value, root->extent_bytes);
    pfw_put_unsigned(&writer->value, root->has_bars);
    return put_value(writer, PFW_PATH_KEY_ROOT, 0, error);
}
