/* A table of paths: distinct paths in byte order, and for some extents a map from their file ids to
 * the paths' numbers. index-format/paths.md has its bytes. Reading is safe on any thread. */
#ifndef PFW_INDEX_PATHS_TABLE_H
#define PFW_INDEX_PATHS_TABLE_H

#include "base/array.h"
#include "base/wire.h"
#include "index/format/record.h"
#include "store/kv.h"

/* The first byte of a key. Values are written in this order. */
enum {
    PFW_PATH_KEY_BLOCK = 'b',
    PFW_PATH_KEY_MAPS = 'm',
    PFW_PATH_KEY_PLACES = 'p',
    PFW_PATH_KEY_ROOT = 'r',
};

enum {
    PFW_PATH_KEY_BYTES = 9,
    PFW_GROUP_PATHS = 16, /* decoding can start at each group of a block */
    PFW_PLACE_BYTES = 24,
    PFW_MOST_PATHS = INT32_MAX,
};

typedef struct {
    uint64_t run_key;      /* of all the extents of the run that it was made for */
    uint64_t first_number; /* of its paths: 0, or the count of the table that it adds to */
    uint64_t path_count;
    uint64_t batch_count;
    uint64_t extent_bytes; /* of the extents that it maps */
    bool has_bars;         /* some path may be several names */
} pfw_path_root;

/* Where an extent's map is. */
typedef struct {
    uint64_t extent_key;
    uint32_t value;
    uint32_t offset;
    uint32_t batch; /* of the extents that were sorted together */
    uint32_t file_count;
    /* Nothing that is added to the run or taken from it can change the map: each of its hashes is
     * wide, and is declared in its own trace by the end of the extent. */
    bool is_settled;
} pfw_map_place;

/* Empty when zeroed. */
typedef struct {
    const pfw_kv *values;
    pfw_path_root root;
    size_t block_count; /* blocks are the first values */
    uint64_t *block_starts;
    struct pfw_path_cache *cache;
} pfw_path_table;

/* One thread's position in any table. Empty when zeroed. */
typedef struct {
    pfw_buffer path;
    pfw_wire batches; /* for pfw_path_batches_next, if the table has several */

    const pfw_path_table *table;
    uint64_t block_start;
    uint64_t block_end;
    uint64_t next;
    pfw_bytes offsets;
    pfw_bytes first_path;
    pfw_bytes entries;
    pfw_wire rest;
    pfw_arena storage;
} pfw_path_cursor;

pfw_bytes pfw_path_key(char kind, uint64_t number, char key[PFW_PATH_KEY_BYTES]);

/* Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_path_table_open(pfw_path_table *table, const pfw_kv *values,
                                            pfw_error *error);
void pfw_path_table_close(pfw_path_table *table);

static inline uint64_t pfw_path_table_end(const pfw_path_table *table)
{
    return table->root.first_number + table->root.path_count;
}

/* Sets the cursor's path. The number is one of the table's; the next in order is the quickest. */
PFW_MUST_USE pfw_status pfw_path_seek(pfw_path_cursor *cursor, const pfw_path_table *table,
                                      uint64_t number, pfw_error *error);
void pfw_path_cursor_free(pfw_path_cursor *cursor);

/* Takes one of the batches whose extents use a path. False if it is the last. */
static inline bool pfw_path_batches_next(pfw_wire *batches, uint64_t *batch)
{
    uint64_t word = pfw_get_unsigned(batches);

    *batch = word >> 1;
    return word & 1;
}

/* Advances *number to the first path that is not before the text, and leaves the cursor on it
 * unless that is the table's end. With skips_prefixed, it passes those that start with it too. */
PFW_MUST_USE pfw_status pfw_path_search(pfw_path_cursor *cursor, const pfw_path_table *table,
                                        pfw_bytes text, bool skips_prefixed, uint64_t *number,
                                        pfw_error *error);

/* PFW_END if the table has no map for the extent. */
PFW_MUST_USE pfw_status pfw_path_table_find_map(const pfw_path_table *table, uint64_t extent_key,
                                                pfw_map_place *place, pfw_error *error);

/* Sets the path's number for each file id, in storage. */
PFW_MUST_USE pfw_status pfw_path_table_read_map(const pfw_path_table *table,
                                                const pfw_map_place *place, pfw_arena *storage,
                                                int64_t **numbers, pfw_error *error);

#define pfw_fail_paths(error, table)                                                               \
    pfw_fail_segment(error, pfw_kv_file((table)->values), "bad table of paths")

#endif
