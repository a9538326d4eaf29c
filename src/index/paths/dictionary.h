/* The dictionary of a run's paths: a number for each distinct path, and for each extent a map from
 * its file ids to those numbers.
 *
 * It is one table, or two. The base may be from an earlier state of the run, or from more traces,
 * and then only its settled maps count. The delta maps all other extents, and holds the paths that
 * the base lacks. So a run that grows a little has only its delta written again. */
#ifndef PFW_INDEX_PATHS_DICTIONARY_H
#define PFW_INDEX_PATHS_DICTIONARY_H

#include "index/paths/declarations.h"
#include "index/paths/table.h"
#include "store/transaction.h"

enum {
    PFW_PATHS_BASE,
    PFW_PATHS_DELTA,
    PFW_PATH_TABLES
};

/* Empty when zeroed, as either table may be. It must not move while a cursor is on it. */
typedef struct {
    pfw_path_table tables[PFW_PATH_TABLES];
} pfw_path_dictionary;

/* Opens the tables that the snapshot has, unless they are gone. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_path_dictionary_open(pfw_path_dictionary *dictionary,
                                                 const pfw_snapshot *snapshot, pfw_error *error);
void pfw_path_dictionary_close(pfw_path_dictionary *dictionary);

static inline uint64_t pfw_path_dictionary_count(const pfw_path_dictionary *dictionary)
{
    return dictionary->tables[PFW_PATHS_BASE].root.path_count +
           dictionary->tables[PFW_PATHS_DELTA].root.path_count;
}

static inline const pfw_path_table *
pfw_path_dictionary_table_of(const pfw_path_dictionary *dictionary, uint64_t number)
{
    return &dictionary->tables[number >= dictionary->tables[PFW_PATHS_BASE].root.path_count];
}

/* Whether it was made for exactly these extents. Only then can it be used as it is. */
bool pfw_path_dictionary_fits(const pfw_path_dictionary *dictionary, pfw_trace_list traces);

typedef struct {
    pfw_trace_list traces;
    const pfw_run_options *options;
    pfw_transaction *transaction;
    bool keeps_base; /* however little of it is of use */
    /* May be NULL. How many of a trace's first extents need no map; only in scratch. */
    size_t (*count_unneeded)(const void *context, size_t trace);
    const void *context;
} pfw_path_update;

/* Makes it fit the traces, by filling the transaction's table for a new delta, or for a new base if
 * the delta would be large. Close it after a failure. */
PFW_MUST_USE pfw_status pfw_path_dictionary_update(pfw_path_dictionary *dictionary,
                                                   const pfw_path_update *update, pfw_error *error);

/* Names an extent by its trace's name, its own bytes and those of the extents before it. */
uint64_t pfw_extent_key(pfw_trace_list traces, size_t trace, const pfw_extent *extent);

/* For an extent of the run that it fits. */
PFW_MUST_USE pfw_status pfw_path_dictionary_find_map(const pfw_path_dictionary *dictionary,
                                                     uint64_t extent_key,
                                                     const pfw_path_table **table,
                                                     pfw_map_place *place, pfw_error *error);

/* Checks every value of the snapshot's tables of paths, and adds their size to *bytes. */
PFW_MUST_USE pfw_status pfw_path_dictionary_audit(const pfw_snapshot *snapshot, bool is_quick,
                                                  uint64_t *bytes, pfw_error *error);

#endif
