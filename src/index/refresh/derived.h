/* Sets of values that are computed from a whole run, and kept with its index while the run stays as
 * it is. A set's name is up to 16 lower-case letters.
 *
 * Find, begin and finish come one at a time. After pfw_index_recover a set may only be closed. Any
 * PFW_DAMAGED is mended by pfw_index_recover, after which the set is not found. */
#ifndef PFW_INDEX_REFRESH_DERIVED_H
#define PFW_INDEX_REFRESH_DERIVED_H

#include "index/refresh/index.h"

typedef struct pfw_derived_set pfw_derived_set;

/* *set is NULL unless the index holds it for exactly these traces and extents. */
PFW_MUST_USE pfw_status pfw_derived_find(pfw_index *index, const char *name, pfw_derived_set **set,
                                         pfw_error *error);

/* name is NULL for a set that is not to be kept. */
PFW_MUST_USE pfw_status pfw_derived_begin(pfw_index *index, const char *name, pfw_derived_set **set,
                                          pfw_error *error);

/* Whether a set with a name will be published, unless a write fails or the index changes first. */
bool pfw_derived_can_keep(const pfw_index *index);

/* Each key at most once, in any order and on any thread. Memory stays flat. */
PFW_MUST_USE pfw_status pfw_derived_put(pfw_derived_set *set, uint64_t key, pfw_bytes value,
                                        pfw_error *error);

/* Makes it readable, and publishes it if it has a name and that is possible. */
PFW_MUST_USE pfw_status pfw_derived_finish(pfw_derived_set *set, pfw_error *error);

/* Replaces the buffer's contents with the checked value; empty if the key is absent. Safe on any
 * thread. */
PFW_MUST_USE pfw_status pfw_derived_get(const pfw_derived_set *set, uint64_t key, pfw_buffer *value,
                                        pfw_error *error);

void pfw_derived_close(pfw_derived_set *set);

#endif
