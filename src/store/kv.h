/* A key-value table: an immutable LMDB file of checksummed values, numbered from 0 in the byte
 * order of their keys. A transaction writes it. Every call is safe on any thread.
 *
 * Opening a table checks its tree and lists its keys, at some 50 ns a key, and a value
 * under 4 KiB is checked along with the tree. So keep many entries in each value. */
#ifndef PFW_STORE_KV_H
#define PFW_STORE_KV_H

#include "base/arena.h"
#include "store/segment.h"

/* The tables that an index can have. manifest.c has their names. */
typedef enum {
    PFW_KV_CATALOG, /* the only one that it must have */
    PFW_KV_PATHS,
    PFW_KV_PATH_DELTA, /* adds to that */
    PFW_KV_COUNT
} pfw_kv_id;

typedef struct pfw_kv pfw_kv;

/* Loading an index opens only its catalog; any other table needs this before the calls below. One
 * thread at a time. PFW_END if its file has been removed since. */
PFW_MUST_USE pfw_status pfw_kv_open(const pfw_kv *table, pfw_error *error);

/* At least 1. It agrees with the manifest, so a key that is not found was never written. */
size_t pfw_kv_count(const pfw_kv *table);

/* Lives as long as the table. */
pfw_bytes pfw_kv_key(const pfw_kv *table, size_t number);

/* How many keys are at most this one, which may have any length. */
size_t pfw_kv_upper_bound(const pfw_kv *table, pfw_bytes key);

/* Reads a value into storage with one pread, and checks it. PFW_DAMAGED if there is none too.
 * PFW_BUFFER_SLACK readable bytes follow it. */
PFW_MUST_USE pfw_status pfw_kv_read(const pfw_kv *table, size_t number, pfw_arena *storage,
                                    pfw_bytes *value, pfw_error *error);
PFW_MUST_USE pfw_status pfw_kv_get(const pfw_kv *table, pfw_bytes key, pfw_arena *storage,
                                   pfw_bytes *value, pfw_error *error);

/* For its path and size. */
const pfw_segment *pfw_kv_file(const pfw_kv *table);

#endif
