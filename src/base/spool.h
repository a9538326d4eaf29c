/* Bytes that are appended and read back: in memory up to a limit, and past it in a private
 * temporary file that has no name. Ready when zeroed but for the limit. */
#ifndef PFW_BASE_SPOOL_H
#define PFW_BASE_SPOOL_H

#include "base/buffer.h"

typedef struct {
    size_t memory_limit;
    pfw_buffer tail; /* the bytes after those in the file */
    uint64_t file_bytes;
    bool has_file;
    int descriptor;
} pfw_spool;

void pfw_spool_free(pfw_spool *spool);

static inline uint64_t pfw_spool_length(const pfw_spool *spool)
{
    return spool->file_bytes + spool->tail.length;
}

/* One thread at a time. A full disk is PFW_SYSTEM, with a message that names the folder. */
PFW_MUST_USE pfw_status pfw_spool_append(pfw_spool *spool, pfw_bytes bytes, pfw_error *error);

/* Reads bytes that were appended. Safe on any thread while nothing is being appended. */
PFW_MUST_USE pfw_status pfw_spool_read(const pfw_spool *spool, uint64_t offset, void *into,
                                       size_t length, pfw_error *error);

/* The same without a copy, where the bytes are in memory. Otherwise they are read into room. */
PFW_MUST_USE pfw_status pfw_spool_view(const pfw_spool *spool, uint64_t offset, size_t length,
                                       pfw_buffer *room, pfw_bytes *bytes, pfw_error *error);

#endif
