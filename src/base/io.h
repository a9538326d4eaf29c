/* Whole reads and writes on descriptors, and scratch files. */
#ifndef PFW_BASE_IO_H
#define PFW_BASE_IO_H

#include <sys/types.h>

#include "pfw/common.h"

/* The extended attribute that holds a file's access control list. */
#define PFW_ACCESS_LIST "system.posix_acl_access"

/* Reads length bytes, or fewer only at the end of the file. -1 with errno on failure. */
ssize_t pfw_read_at(int descriptor, void *into, size_t length, uint64_t offset);

/* False with errno on failure. */
bool pfw_write_all(int descriptor, pfw_bytes bytes);

/* $TMPDIR, or the system's own. */
const char *pfw_temporary_folder(void);

/* Makes a private file without a name, so that it goes with its descriptor even if the process is
 * killed. -1 with errno on failure. */
int pfw_scratch_file(const char *folder);

#endif
