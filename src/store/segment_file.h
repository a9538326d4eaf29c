/* The inside of a segment, for src/store alone: an LMDB file whose values are the slabs of the
 * stream, or scratch slabs in memory and in a temporary file. */
#ifndef PFW_STORE_SEGMENT_FILE_H
#define PFW_STORE_SEGMENT_FILE_H

#include <lmdb.h>

#include "store/manifest.h"
#include "store/segment.h"

enum {
    PFW_PAGE_HEADER_BYTES = MDB_VERSION_MAJOR ? 24 : 16, /* LMDB's, before a large value */
    PFW_SLAB_BYTES = (1 << 20) - 16, /* with the header of LMDB 0.9, whole pages of any size */
};

typedef struct {
    char *memory; /* owned; NULL if the slab is in the file */
    uint64_t offset;
} pfw_slab;

struct pfw_segment {
    pfw_segment_label label; /* owns its tree */
    const char *folder_path; /* NULL for scratch */
    int descriptor;          /* -1 if each read opens the file */
    PFW_ARRAY(pfw_slab) slabs;
    char path[];
};

/* An empty one, or NULL. folder_path must outlive it. */
pfw_segment *pfw_segment_new(const char *folder_path, const pfw_file_name *name);
void pfw_segment_close(pfw_segment *segment);

/* PFW_END if the file is gone. */
PFW_MUST_USE pfw_status pfw_segment_open(const pfw_folder *folder, const pfw_segment_label *label,
                                         pfw_segment **segment, pfw_error *error);

/* These two return LMDB's codes. Close the environment after a failure too. */
int pfw_segment_open_lmdb(const pfw_segment *segment, unsigned flags, MDB_env **environment);

/* Asks LMDB where the slabs are. A first_slab of 0 is set, which only the writer can do. */
int pfw_segment_find_slabs(pfw_segment *segment, MDB_env *environment);

PFW_MUST_USE pfw_status pfw_segment_hash_tree(const pfw_segment *segment, uint64_t *hash,
                                              pfw_error *error);

/* Closes the descriptor if they are running short, as when a run has hundreds of folders. */
void pfw_segment_spare_descriptor(pfw_segment *segment);

#endif
