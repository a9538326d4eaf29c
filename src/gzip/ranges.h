/* A file of many gzip members can be read as ranges, by a chunker each. A range ends with the first
 * newline after the first member header from the next multiple of range_bytes on. So the bookmark
 * at which a range starts can be guessed without reading what precedes it. */
#ifndef PFW_GZIP_RANGES_H
#define PFW_GZIP_RANGES_H

#include "gzip/source.h"

/* What the chunkers of one file's ranges share. */
typedef struct {
    int descriptor;
    const char *path;
    uint64_t size;
    size_t chunk_bytes;
    uint64_t range_bytes;   /* stored; 0 for one range */
    pfw_page_hashes *pages; /* may be NULL. With it, bytes that change are PFW_CHANGED. */
    uint64_t kept_bytes;    /* those that earlier chunkers have read for good */
} pfw_chunker_input;

void pfw_range_open_source(pfw_source *source, const pfw_chunker_input *input);

/* Where a range's stretch ends, given the offset of the next range's access point. */
uint64_t pfw_range_stretch_end(const pfw_source *source, uint64_t next_offset);

/* The multiple of range_bytes that ends a range which starts at offset. UINT64_MAX if the rest of
 * the file is too little for another range. */
uint64_t pfw_chunker_range_limit(const pfw_chunker_input *input, uint64_t offset);

/* Appends the likely bookmark of the range after the one with this limit, and gives the offset of
 * its access point. PFW_END if no member seems to start within range_bytes. */
PFW_MUST_USE pfw_status pfw_chunker_guess(const pfw_chunker_input *input, uint64_t limit,
                                          pfw_buffer *out, uint64_t *offset, pfw_error *error);

#endif
