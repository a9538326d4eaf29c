/* Finds the path of each file of some extents, by the rules in declarations.h. Memory holds the
 * hashes that are wanted, an extent's or a batch's, and declarations are streamed past them. */
#ifndef PFW_INDEX_PATHS_RESOLVER_H
#define PFW_INDEX_PATHS_RESOLVER_H

#include "index/paths/declarations.h"
#include "index/paths/sorter.h"

typedef struct {
    uint64_t key;
    uint32_t trace;
    uint32_t extent; /* among the trace's */
} pfw_unmapped_extent;

typedef PFW_ARRAY(pfw_unmapped_extent) pfw_unmapped_extents;

PFW_MUST_USE pfw_status pfw_resolve_files(pfw_trace_list traces,
                                          const pfw_unmapped_extents *extents,
                                          const pfw_run_options *options, pfw_path_sorter *sorter,
                                          pfw_error *error);

#endif
