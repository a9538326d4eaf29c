/* The manifest: a small JSON document that names the live files, and is replaced by rename. */
#ifndef PFW_STORE_MANIFEST_H
#define PFW_STORE_MANIFEST_H

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "store/folder.h"
#include "store/kv.h"
#include "store/readers.h"

/* Of every byte of the index. index-format/ describes it. */
enum {
    PFW_FORMAT_VERSION = 2
};

typedef struct {
    uint64_t offset;
    uint64_t length;
} pfw_file_range;

typedef struct {
    pfw_file_name name;
    bool is_borrowed; /* it lies beside the traces, and this manifest does not */
    uint64_t bytes;
} pfw_file_label;

/* What a reader must know of a table's file before it lets LMDB near it. */
typedef struct {
    uint64_t count;       /* of values; 0 if there is no such table */
    uint64_t last_value;  /* its offset in the file */
    pfw_file_range *tree; /* all pages but those of large values */
    size_t tree_count;
    uint64_t tree_hash;
} pfw_kv_layout;

typedef struct {
    pfw_file_label file;
    pfw_kv_layout layout;
} pfw_kv_label;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_file_label) segments;
    pfw_kv_label tables[PFW_KV_COUNT];
    uint64_t fingerprint; /* of the catalog's traces; it names the derived sets that have it */
    bool is_older;        /* of an earlier format version */
    pfw_arena storage;
} pfw_manifest;

void pfw_manifest_free(pfw_manifest *manifest);
bool pfw_manifest_names(const pfw_manifest *manifest, const char *file_name);

void pfw_manifest_encode(const pfw_manifest *manifest, pfw_buffer *out);

/* PFW_DAMAGED for another format version too, and then the segments have only their names, so that
 * they can be removed. folder_path is for messages. */
PFW_MUST_USE pfw_status pfw_manifest_decode(pfw_manifest *manifest, pfw_bytes text,
                                            const char *folder_path, pfw_error *error);

/* PFW_END if there is none. */
PFW_MUST_USE pfw_status pfw_manifest_read(pfw_manifest *manifest, const pfw_folder *folder,
                                          struct stat *status, pfw_error *error);

PFW_MUST_USE pfw_status pfw_manifest_write(const pfw_manifest *manifest, const pfw_folder *folder,
                                           pfw_readers readers, pfw_error *error);

#endif
