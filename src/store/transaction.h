/* The next state of a store: new segments and tables, then a manifest that names them. Until it is
 * published, nobody else sees any of it. */
#ifndef PFW_STORE_TRANSACTION_H
#define PFW_STORE_TRANSACTION_H

#include "store/store.h"

typedef struct pfw_transaction pfw_transaction;

/* Both touch no file yet, and give NULL if memory is short. Past segment_bytes, the next addition
 * starts a new segment. A scratch transaction uses a temporary file past memory_bytes. */
pfw_transaction *pfw_transaction_open(pfw_store *store, pfw_location location,
                                      uint64_t segment_bytes);
pfw_transaction *pfw_transaction_open_scratch(pfw_store *store, uint64_t memory_bytes);

/* Removes the files of unpublished segments and tables. The store owns them; finished ones stay
 * readable. */
void pfw_transaction_close(pfw_transaction *transaction);

/* Adds bytes that stay together. Safe on any thread; after one failure, every call fails. */
PFW_MUST_USE pfw_status pfw_transaction_add(pfw_transaction *transaction, pfw_bytes bytes,
                                            pfw_segment **segment, uint64_t *position,
                                            pfw_error *error);

/* Appends a value to a new table. Keys must come in rising byte order. Takes the memory of about
 * one value, or a megabyte. Safe on any thread; after one failure, every call fails. */
PFW_MUST_USE pfw_status pfw_transaction_put(pfw_transaction *transaction, pfw_kv_id id,
                                            pfw_bytes key, pfw_bytes value, pfw_error *error);

/* Carries a table of a snapshot over unchanged, in place of filling one. Its file is copied only if
 * it has been removed, or if more than these readers can read it. A table that is neither filled
 * nor carried over is dropped. */
PFW_MUST_USE pfw_status pfw_transaction_carry(pfw_transaction *transaction, pfw_kv_id id,
                                              const pfw_kv *table, pfw_readers readers,
                                              pfw_error *error);

/* Ends a table's filling, and makes it readable. It is the store's; NULL if nothing was put. */
PFW_MUST_USE pfw_status pfw_transaction_finish_table(pfw_transaction *transaction, pfw_kv_id id,
                                                     const pfw_kv **table, pfw_error *error);

/* The segments written so far. */
const pfw_segments *pfw_transaction_segments(const pfw_transaction *transaction);

/* Makes the segments readable, without publishing it. */
PFW_MUST_USE pfw_status pfw_transaction_finish(pfw_transaction *transaction, pfw_error *error);

/* One process leaves its finished segments in place, and another makes them its transaction's own,
 * to publish or to remove. */
void pfw_transaction_hand_over(pfw_transaction *transaction, pfw_readers readers);
PFW_MUST_USE pfw_status pfw_transaction_adopt(pfw_transaction *transaction, pfw_segment *segment,
                                              pfw_error *error);

/* Replaces the manifest with one that names the transaction's tables, the kept segments, and then
 * the transaction's. Removes the files that this supersedes. The caller sets the snapshot's
 * fingerprint. */
PFW_MUST_USE pfw_status pfw_transaction_publish(pfw_transaction *transaction,
                                                const pfw_segments *kept, pfw_readers readers,
                                                pfw_snapshot *snapshot, pfw_error *error);

#endif
