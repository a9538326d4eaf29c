/* Whole reads and writes on descriptors. */
#ifndef PFW_BASE_IO_H
#define PFW_BASE_IO_H

#include <sys/types.h>

#include "pfw/common.h"

/* Reads length bytes, or fewer only at the end of the file. -1 with errno on failure. */
ssize_t pfw_read_at(int descriptor, void *into, size_t length, uint64_t offset);

/* False with errno on failure. */
bool pfw_write_all(int descriptor, pfw_bytes bytes);

#endif
