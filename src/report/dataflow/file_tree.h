/* Which file each path names, as renames and links change that. It is a tree, as a file system is,
 * so what is done to a folder holds for all below it. A path that is new names a new file. */
#ifndef PFW_REPORT_DATAFLOW_FILE_TREE_H
#define PFW_REPORT_DATAFLOW_FILE_TREE_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/dictionary.h"

/* Empty when zeroed. Files and folders are numbered from 1. */
typedef struct {
    pfw_dictionary entries;    /* a folder's number, and a name in it */
    PFW_ARRAY(uint32_t) files; /* by entry; 0 once the name is removed */
    uint32_t file_count;
    pfw_buffer key;
} pfw_file_tree;

void pfw_file_tree_free(pfw_file_tree *tree);

/* The number of the path's file. The caller may set it to another's, or to 0 to remove the name,
 * until the next call. NULL if memory is short. */
uint32_t *pfw_file_tree_find(pfw_file_tree *tree, pfw_bytes path);

#endif
