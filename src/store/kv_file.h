/* The inside of a table, and its writer, for src/store alone. */
#ifndef PFW_STORE_KV_FILE_H
#define PFW_STORE_KV_FILE_H

#include <lmdb.h>

#include "store/kv.h"
#include "store/segment_writer.h"

enum {
    PFW_KV_CHECKSUM_BYTES = 8 /* after each value */
};

typedef struct {
    pfw_bytes key;
    pfw_file_range value; /* with its checksum */
} pfw_kv_item;

struct pfw_kv {
    pfw_segment *file; /* the store's */
    pfw_kv_layout layout;
    PFW_ARRAY(pfw_kv_item) items;
    pfw_arena storage; /* of the keys and the layout's tree */
};

void pfw_kv_close(pfw_kv *table);

/* Readies a table whose file is set for pfw_kv_open. */
PFW_MUST_USE pfw_status pfw_kv_describe(pfw_kv *table, const pfw_kv_layout *layout,
                                        pfw_error *error);

uint64_t pfw_kv_checksum(const pfw_kv *table, pfw_bytes key, pfw_bytes value);
PFW_MUST_USE pfw_status pfw_kv_hash_tree(const pfw_kv *table, uint64_t *hash, pfw_error *error);

/* These two return LMDB's codes. Close the environment after a failure too. */
int pfw_kv_open_lmdb(const pfw_kv *table, unsigned flags, MDB_env **environment);

/* Each item gets its value's address in LMDB's map, in place of its offset. */
int pfw_kv_list(pfw_kv *table, MDB_env *environment);

/* Turns those addresses into offsets, by the layout's last_value. */
void pfw_kv_rebase(pfw_kv *table);

/* Idle when zeroed. One thread at a time. A scratch table is its values end to end, with no tree.
 */
typedef struct {
    pfw_kv *table; /* the caller's, with an empty file */
    pfw_segment_writer file;
    MDB_env *environment;
    MDB_txn *batch;
    MDB_dbi database;
    size_t batch_room;
    uint64_t last_checksum;
} pfw_kv_writer;

PFW_MUST_USE pfw_status pfw_kv_writer_put(pfw_kv_writer *writer, pfw_bytes key, pfw_bytes value,
                                          pfw_error *error);

/* Completes the table's layout, and makes it readable. It must have a value. */
PFW_MUST_USE pfw_status pfw_kv_writer_finish(pfw_kv_writer *writer, pfw_error *error);

/* Makes it idle, finished or not. */
void pfw_kv_writer_stop(pfw_kv_writer *writer);

#endif
