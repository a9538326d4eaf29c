/* A file's stored bytes, through one sliding buffer. After a failure the file seems to be empty, so
 * a reader goes on freely and asks pfw_source_status once at the end. */
#ifndef PFW_GZIP_SOURCE_H
#define PFW_GZIP_SOURCE_H

#include "base/buffer.h"
#include "gzip/page_hashes.h"

typedef struct {
    int descriptor;
    const char *path;
    uint64_t size; /* nothing from here on is read */
    uint64_t keep; /* bytes from here on will be wanted again, and stay if they are not too many */
    pfw_page_hashes *pages; /* may be NULL; else views read whole pages, and check them */
    uint64_t held_offset;
    pfw_buffer held;
    pfw_status failure;
    int failure_errno;
} pfw_source;

/* Turns to another file, and keeps only the memory. */
void pfw_source_reset(pfw_source *source, int descriptor, const char *path, uint64_t size);

/* The bytes from offset on: least of them or more, unless the file ends first. They are valid
 * until the next call on this source. */
pfw_bytes pfw_source_view(pfw_source *source, uint64_t offset, size_t least);

/* Reads past the buffer. False on failure, which includes a file that ends too soon. */
bool pfw_source_copy(pfw_source *source, uint64_t offset, size_t length, char *into);

/* The first offset from this one on that holds no zero, or else the end. */
uint64_t pfw_source_skip_zeros(pfw_source *source, uint64_t offset);

void pfw_source_fail(pfw_source *source, pfw_status failure);
PFW_MUST_USE pfw_status pfw_source_status(const pfw_source *source, pfw_error *error);

/* The hash of a range of stored bytes whose end moves on. The owner opens and closes hasher. */
typedef struct {
    struct pfw_hasher *hasher;
    uint64_t start;
    uint64_t end;
} pfw_range_hash;

void pfw_range_hash_restart(pfw_range_hash *range, uint64_t start);

/* Moves the range's end forward, if end lies past it, and gives the hash of the whole range. */
uint64_t pfw_range_hash_extend(pfw_range_hash *range, pfw_source *source, uint64_t end);

#endif
