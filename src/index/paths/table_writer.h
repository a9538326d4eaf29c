/* Writes a table of paths: all its paths in order, then its maps, then the rest. */
#ifndef PFW_INDEX_PATHS_TABLE_WRITER_H
#define PFW_INDEX_PATHS_TABLE_WRITER_H

#include "index/paths/table.h"
#include "store/transaction.h"

/* Ready when zeroed but for the first three members. It counts the root's paths itself. */
typedef struct {
    pfw_transaction *transaction;
    pfw_kv_id id;
    pfw_path_root root;

    size_t block_paths;
    pfw_buffer first_path;
    pfw_buffer last_path;
    pfw_buffer offsets;
    pfw_buffer entries;
    pfw_buffer value;
    uint32_t map_values;
    PFW_ARRAY(pfw_map_place) places;
} pfw_path_writer;

void pfw_path_writer_free(pfw_path_writer *writer);

/* batches are those whose extents use the path; there is at least one. */
PFW_MUST_USE pfw_status pfw_path_writer_add_path(pfw_path_writer *writer, pfw_bytes path,
                                                 const uint32_t *batches, size_t batch_count,
                                                 pfw_error *error);

/* Fills in where the map is. */
PFW_MUST_USE pfw_status pfw_path_writer_add_map(pfw_path_writer *writer, pfw_map_place place,
                                                const int64_t *numbers, size_t count,
                                                pfw_error *error);

PFW_MUST_USE pfw_status pfw_path_writer_finish(pfw_path_writer *writer, pfw_error *error);

#endif
