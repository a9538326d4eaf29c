/* Sorts the paths of any number of extents in bounded memory, and writes them as a table. Extents
 * come in batches. Each batch's distinct paths are sorted and put aside; merging those lists gives
 * every path its number, and then each batch's maps are translated. One thread at a time. */
#ifndef PFW_INDEX_PATHS_SORTER_H
#define PFW_INDEX_PATHS_SORTER_H

#include "base/dictionary.h"
#include "base/spool.h"
#include "index/paths/table_writer.h"

typedef struct {
    uint64_t key;
    uint32_t file_count;
    bool is_settled;
} pfw_batch_extent;

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary paths;
    PFW_ARRAY(pfw_batch_extent) extents;
    PFW_ARRAY(uint32_t) files; /* for each file of each extent, its path's id */
} pfw_path_batch;

typedef struct {
    pfw_spool spool;
    PFW_ARRAY(struct pfw_sorted_batch) batches;
} pfw_path_sorter;

void pfw_path_batch_free(pfw_path_batch *batch);

pfw_path_sorter pfw_path_sorter_new(void);
void pfw_path_sorter_free(pfw_path_sorter *sorter);

/* Leaves the batch empty. */
PFW_MUST_USE pfw_status pfw_path_sorter_add(pfw_path_sorter *sorter, pfw_path_batch *batch,
                                            pfw_error *error);

/* A path that base has keeps its number there, and is not written. base may be empty. */
PFW_MUST_USE pfw_status pfw_path_sorter_write(pfw_path_sorter *sorter, const pfw_path_table *base,
                                              pfw_path_writer *writer, pfw_error *error);

#endif
