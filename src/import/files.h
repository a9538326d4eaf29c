/* What the converters do with files. */
#ifndef PFW_IMPORT_FILES_H
#define PFW_IMPORT_FILES_H

#include <sys/types.h>

#include "base/path.h"

/* Reads the start of a file, and gives its length, or -1. */
ssize_t pfw_read_head(const char *path, char *head, size_t size);

/* Makes a new file of the first kept bytes of another, then zeros up to size. */
PFW_MUST_USE pfw_status pfw_copy_start(const char *from, const char *to, uint64_t kept,
                                       uint64_t size, pfw_error *error);

/* A hash of the names, threads and starts of an imported trace's events, in any order. Converters
 * of different releases agree on those where they differ in the rest. 0 if it cannot be read. */
uint64_t pfw_hash_of_starts(const char *trace);

#endif
