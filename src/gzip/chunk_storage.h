/* What a chunk owns. */
#ifndef PFW_GZIP_CHUNK_STORAGE_H
#define PFW_GZIP_CHUNK_STORAGE_H

#include "gzip/window.h"

typedef struct pfw_chunk_storage {
    pfw_buffer text;
    pfw_point point;
    pfw_buffer stored; /* the first bytes at the point, if it has a window */
    pfw_window_packer packer;
} pfw_chunk_storage;

#endif
