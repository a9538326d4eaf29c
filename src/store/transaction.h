/* The next state of a store: new segments, then a manifest that names them. Until it is published,
 * nobody else sees any of it. */
#ifndef PFW_STORE_TRANSACTION_H
#define PFW_STORE_TRANSACTION_H

#include "store/store.h"

typedef struct pfw_transaction pfw_transaction;

/* Both touch no file yet, and give NULL if memory is short. Past segment_bytes, the next addition
 * starts a new segment. A scratch transaction uses a temporary file past memory_bytes. */
pfw_transaction *pfw_transaction_open(pfw_store *store, pfw_location location,
                                      uint64_t segment_bytes);
pfw_transaction *pfw_transaction_open_scratch(pfw_store *store, uint64_t memory_bytes);

/* Removes the files of unpublished segments. The store owns them; finished ones stay readable. */
void pfw_transaction_close(pfw_transaction *transaction);

/* Adds bytes that stay together. Safe on any thread; after one failure, every call fails. */
PFW_MUST_USE pfw_status pfw_transaction_add(pfw_transaction *transaction, pfw_bytes bytes,
                                            pfw_segment **segment, uint64_t *position,
                                            pfw_error *error);

/* The segments written so far. */
const pfw_segments *pfw_transaction_segments(const pfw_transaction *transaction);

/* Makes what was added readable, without publishing it. */
PFW_MUST_USE pfw_status pfw_transaction_finish(pfw_transaction *transaction, pfw_error *error);

/* One process leaves its finished segments in place, and another makes them its transaction's own,
 * to publish or to remove. */
void pfw_transaction_hand_over(pfw_transaction *transaction, pfw_readers readers);
PFW_MUST_USE pfw_status pfw_transaction_adopt(pfw_transaction *transaction, pfw_segment *segment,
                                              pfw_error *error);

/* Adds the catalog, and replaces the manifest with one that names the kept segments and then the
 * transaction's. Removes the segments that this supersedes. */
PFW_MUST_USE pfw_status pfw_transaction_publish(pfw_transaction *transaction,
                                                const pfw_segments *kept, pfw_bytes catalog,
                                                pfw_readers readers, pfw_snapshot *snapshot,
                                                pfw_error *error);

#endif
