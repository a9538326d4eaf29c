/* What the converters do with files. */
#ifndef PFW_IMPORT_FILES_H
#define PFW_IMPORT_FILES_H

#include "base/path.h"

/* Makes a new file of the first kept bytes of another, then zeros up to size. */
PFW_MUST_USE pfw_status pfw_copy_start(const char *from, const char *to, uint64_t kept,
                                       uint64_t size, pfw_error *error);

#endif
