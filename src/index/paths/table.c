#include "index/paths/table.h"

#include <pthread.h>

#include "index/format/packing.h"
#include "index/paths/front_coding.h"

enum {
    KEPT_BLOCK_BYTES = 2 << 20,
    MOST_FILES = 1 << 28, /* of an extent */
};

/* A value that is kept stays until the table closes, so it is read without a lock. Paths are
 * mostly wanted in order or at random, and neither would gain from replacing blocks. */
struct pfw_path_cache {
    pthread_mutex_t lock; /* held to add */
    pfw_arena storage;
    size_t block_bytes;
    const pfw_bytes *values[];
};

pfw_bytes pfw_path_key(char kind, uint64_t number, char key[PFW_PATH_KEY_BYTES])
{
    key[0] = kind;
    pfw_store_u64(key + 1, __builtin_bswap64(number)); /* so that keys sort as numbers do */
    return (pfw_bytes){key, PFW_PATH_KEY_BYTES};
}

static pfw_status read_root(pfw_path_table *table, pfw_error *error)
{
    char key[PFW_PATH_KEY_BYTES];
    pfw_path_root *root = &table->root;
    pfw_bytes bytes;

    PFW_TRY(pfw_kv_get(table->values, pfw_path_key(PFW_PATH_KEY_ROOT, 0, key),
                       &table->cache->storage, &bytes, error));

    pfw_wire in = pfw_wire_over(bytes);
    root->run_key = pfw_get_fixed(&in);
    root->first_number = pfw_get_below(&in, PFW_MOST_PATHS);
    root->path_count = pfw_get_below(&in, PFW_MOST_PATHS - root->first_number);
    root->batch_count = pfw_get_below(&in, PFW_MOST_PATHS);
    root->extent_bytes = pfw_get_unsigned(&in);
    root->has_bars = pfw_get_below(&in, 2);
    return in.failed ? pfw_fail_paths(error, table) : PFW_OK;
}

static pfw_status list_blocks(pfw_path_table *table, pfw_error *error)
{
    size_t count = pfw_kv_upper_bound(table->values, (pfw_bytes){&(char){PFW_PATH_KEY_MAPS}, 1});
    uint64_t *starts = pfw_arena_room(&table->cache->storage, count + 1, sizeof *starts);

    if (!starts)
        return pfw_fail_memory(error);
    starts[count] = pfw_path_table_end(table);
    for (size_t at = count; at--;) {
        pfw_bytes key = pfw_kv_key(table->values, at);

        if (key.length != PFW_PATH_KEY_BYTES ||
            (starts[at] = __builtin_bswap64(pfw_load_u64(key.data + 1))) >= starts[at + 1])
            return pfw_fail_paths(error, table);
    }
    table->block_count = count;
    table->block_starts = starts;
    return starts[0] == table->root.first_number ? PFW_OK : pfw_fail_paths(error, table);
}

pfw_status pfw_path_table_open(pfw_path_table *table, const pfw_kv *values, pfw_error *error)
{
    size_t cache_bytes = sizeof *table->cache + pfw_kv_count(values) * sizeof(pfw_bytes *);

    *table = (pfw_path_table){values, .cache = calloc(1, cache_bytes)};
    if (!table->cache)
        return pfw_fail_memory(error);
    pthread_mutex_init(&table->cache->lock, NULL);
    PFW_TRY(read_root(table, error));
    return list_blocks(table, error);
}

void pfw_path_table_close(pfw_path_table *table)
{
    if (table->cache)
        pfw_arena_free(&table->cache->storage);
    free(table->cache);
    *table = (pfw_path_table){0};
}

static pfw_status keep_value(const pfw_path_table *table, size_t number, pfw_error *error)
{
    struct pfw_path_cache *cache = table->cache;
    pfw_bytes *value = pfw_arena_room(&cache->storage, 1, sizeof *value);

    if (!value)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_kv_read(table->values, number, &cache->storage, value, error));
    if (number < table->block_count)
        __atomic_add_fetch(&cache->block_bytes, value->length, __ATOMIC_RELAXED);
    __atomic_store_n(&cache->values[number], value, __ATOMIC_RELEASE);
    return PFW_OK;
}

/* Once enough blocks are kept, a value goes to spare, unless that is NULL. */
static pfw_status read_value(const pfw_path_table *table, size_t number, pfw_arena *spare,
                             pfw_bytes *value, pfw_error *error)
{
    struct pfw_path_cache *cache = table->cache;

    if (!__atomic_load_n(&cache->values[number], __ATOMIC_ACQUIRE)) {
        if (spare && __atomic_load_n(&cache->block_bytes, __ATOMIC_RELAXED) >= KEPT_BLOCK_BYTES) {
            pfw_arena_clear(spare);
            return pfw_kv_read(table->values, number, spare, value, error);
        }
        pthread_mutex_lock(&cache->lock);
        pfw_status status = cache->values[number] ? PFW_OK : keep_value(table, number, error);
        pthread_mutex_unlock(&cache->lock);
        PFW_TRY(status);
    }
    *value = *cache->values[number];
    return PFW_OK;
}

void pfw_path_cursor_free(pfw_path_cursor *cursor)
{
    pfw_buffer_free(&cursor->path);
    pfw_arena_free(&cursor->storage);
}

static pfw_status enter_block(pfw_path_cursor *cursor, const pfw_path_table *table, uint64_t number,
                              pfw_error *error)
{
    const uint64_t *start = table->block_starts;
    pfw_bytes block;

    for (size_t left = table->block_count; left > 1; left -= left / 2)
        start += start[left / 2] <= number ? left / 2 : 0;
    cursor->table = NULL;
    PFW_TRY(
        read_value(table, (size_t)(start - table->block_starts), &cursor->storage, &block, error));

    pfw_wire in = pfw_wire_over(block);
    uint64_t groups = (start[1] - start[0] + PFW_GROUP_PATHS - 1) / PFW_GROUP_PATHS;
    cursor->first_path = pfw_get_string(&in);
    cursor->offsets = pfw_get_bytes(&in, groups * sizeof(uint16_t));
    cursor->entries = pfw_get_bytes(&in, in.left);
    if (in.failed)
        return pfw_fail_paths(error, table);
    cursor->table = table;
    cursor->block_start = start[0];
    cursor->block_end = start[1];
    cursor->next = UINT64_MAX;
    return PFW_OK;
}

static void enter_group(pfw_path_cursor *cursor, uint64_t group)
{
    const unsigned char *offset = (const unsigned char *)cursor->offsets.data + 2 * group;

    cursor->rest = pfw_wire_over(cursor->entries);
    pfw_get_bytes(&cursor->rest, offset[0] | (unsigned)offset[1] << 8);
    cursor->path.length = 0;
    pfw_buffer_add(&cursor->path, cursor->first_path);
    cursor->next = cursor->block_start + group * PFW_GROUP_PATHS;
}

pfw_status pfw_path_seek(pfw_path_cursor *cursor, const pfw_path_table *table, uint64_t number,
                         pfw_error *error)
{
    if (cursor->table != table || number < cursor->block_start || number >= cursor->block_end)
        PFW_TRY(enter_block(cursor, table, number, error));

    uint64_t place = number - cursor->block_start;
    if (cursor->next > number + 1 || cursor->next <= number - place % PFW_GROUP_PATHS)
        enter_group(cursor, place / PFW_GROUP_PATHS);

    pfw_wire in = cursor->rest;
    for (uint64_t next = cursor->next, batch; next <= number; next++) {
        pfw_get_change(&in, &cursor->path);
        if (table->root.batch_count < 2)
            continue;
        cursor->batches = in;
        while (pfw_path_batches_next(&in, &batch))
            continue;
    }
    cursor->rest = in;
    cursor->next = number + 1;
    if (cursor->path.failed)
        return pfw_fail_memory(error);
    return in.failed ? pfw_fail_paths(error, table) : PFW_OK;
}

static bool is_before(pfw_bytes path, pfw_bytes text, bool skips_prefixed)
{
    if (!skips_prefixed)
        return pfw_bytes_compare(path, text) < 0;
    path.length = PFW_MIN(path.length, text.length);
    return pfw_bytes_compare(path, text) <= 0;
}

/* Steps double until one passes the text, so a search that ends nearby reads nothing far away. */
pfw_status pfw_path_search(pfw_path_cursor *cursor, const pfw_path_table *table, pfw_bytes text,
                           bool skips_prefixed, uint64_t *number, pfw_error *error)
{
    uint64_t end = pfw_path_table_end(table);

    for (uint64_t step = 0; *number < end; step = PFW_MIN(2 * step + 1, end)) {
        uint64_t middle = *number + PFW_MIN(step, (end - *number) / 2);

        PFW_TRY(pfw_path_seek(cursor, table, middle, error));
        if (is_before(pfw_buffer_bytes(&cursor->path), text, skips_prefixed))
            *number = middle + 1;
        else
            end = middle;
    }
    return end < pfw_path_table_end(table) ? pfw_path_seek(cursor, table, end, error) : PFW_OK;
}

pfw_status pfw_path_table_find_map(const pfw_path_table *table, uint64_t extent_key,
                                   pfw_map_place *place, pfw_error *error)
{
    char key[PFW_PATH_KEY_BYTES];
    size_t after =
        pfw_kv_upper_bound(table->values, pfw_path_key(PFW_PATH_KEY_PLACES, extent_key, key));
    pfw_bytes page;

    if (!after || pfw_kv_key(table->values, after - 1).data[0] != PFW_PATH_KEY_PLACES)
        return PFW_END;
    PFW_TRY(read_value(table, after - 1, NULL, &page, error));

    const char *found = page.data;
    for (size_t left = page.length / PFW_PLACE_BYTES; left > 1; left -= left / 2) {
        const char *middle = found + left / 2 * PFW_PLACE_BYTES;

        found = pfw_load_u64(middle) <= extent_key ? middle : found;
    }
    if (page.length < PFW_PLACE_BYTES || pfw_load_u64(found) != extent_key)
        return PFW_END;

    uint64_t where = pfw_load_u64(found + 8);
    uint64_t what = pfw_load_u64(found + 16);
    *place = (pfw_map_place){extent_key,     (uint32_t)where,        (uint32_t)(where >> 32),
                             (uint32_t)what, (uint32_t)(what >> 33), what >> 32 & 1};
    return place->batch < table->root.batch_count && place->file_count < MOST_FILES
               ? PFW_OK
               : pfw_fail_paths(error, table);
}

static pfw_status decode_map(const pfw_path_table *table, pfw_wire in, size_t count,
                             int64_t *numbers, pfw_error *error)
{
    const pfw_integer_kernels *kernels = pfw_integer_kernels_choose();
    pfw_bounds valid = {0, (int64_t)pfw_path_table_end(table) - 1};

    pfw_get_packed(kernels, &in, numbers, count);
    if (in.failed || valid.most < 0 || !kernels->are_within(numbers, count, valid))
        return pfw_fail_paths(error, table);
    return PFW_OK;
}

pfw_status pfw_path_table_read_map(const pfw_path_table *table, const pfw_map_place *place,
                                   pfw_arena *storage, int64_t **numbers, pfw_error *error)
{
    char key[PFW_PATH_KEY_BYTES];
    pfw_arena spare = {0};
    pfw_bytes value;

    *numbers = pfw_arena_room(storage, place->file_count + PFW_INTEGER_STEP, sizeof **numbers);
    if (!*numbers || !place->file_count)
        return *numbers ? PFW_OK : pfw_fail_memory(error);

    pfw_status status = pfw_kv_get(
        table->values, pfw_path_key(PFW_PATH_KEY_MAPS, place->value, key), &spare, &value, error);

    if (status == PFW_OK) {
        pfw_wire in = pfw_wire_over(value);

        pfw_get_bytes(&in, place->offset);
        status = decode_map(table, in, place->file_count, *numbers, error);
    }
    pfw_arena_free(&spare);
    return status;
}
