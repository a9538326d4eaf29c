/* The next state of a store: new segments, then a manifest that names them. Until it is published,
 * nobody else sees any of it. */
#ifndef PFW_STORE_EDITION_H
#define PFW_STORE_EDITION_H

#include "store/store.h"

typedef struct pfw_edition pfw_edition;

/* Both touch no file yet, and give NULL if memory is short. Past segment_bytes, the next addition
 * starts a new segment. A scratch edition uses a temporary file past memory_bytes. */
pfw_edition *pfw_edition_open(pfw_store *store, pfw_site site, uint64_t segment_bytes);
pfw_edition *pfw_edition_open_scratch(pfw_store *store, uint64_t memory_bytes);

/* Removes the files of unpublished segments. The store owns them; finished ones stay readable. */
void pfw_edition_close(pfw_edition *edition);

/* Adds bytes that stay together. Safe on any thread; after one failure, every call fails. */
PFW_MUST_USE pfw_status pfw_edition_add(pfw_edition *edition, pfw_bytes bytes,
                                        pfw_segment **segment, uint64_t *position,
                                        pfw_error *error);

/* The segments written so far. */
const pfw_segments *pfw_edition_segments(const pfw_edition *edition);

/* Makes what was added readable, without publishing it. */
PFW_MUST_USE pfw_status pfw_edition_finish(pfw_edition *edition, pfw_error *error);

/* One process leaves its finished segments in place, and another makes them its edition's own, to
 * publish or to remove. */
void pfw_edition_hand_over(pfw_edition *edition, pfw_audience audience);
PFW_MUST_USE pfw_status pfw_edition_adopt(pfw_edition *edition, pfw_segment *segment,
                                          pfw_error *error);

/* Adds the catalog, and replaces the manifest with one that names the kept segments and then the
 * edition's. Removes the segments that this supersedes. */
PFW_MUST_USE pfw_status pfw_edition_publish(pfw_edition *edition, const pfw_segments *kept,
                                            pfw_bytes catalog, pfw_audience audience,
                                            pfw_snapshot *snapshot, pfw_error *error);

#endif
