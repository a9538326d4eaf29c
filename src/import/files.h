/* What the converters do with files. */
#ifndef PFW_IMPORT_FILES_H
#define PFW_IMPORT_FILES_H

#include <limits.h>

#include "pfw/common.h"

typedef struct {
    char text[PATH_MAX + NAME_MAX + 2]; /* so that a path is refused by the system, and never cut */
} pfw_path;

pfw_path pfw_path_join(const char *folder, const char *name);

/* Makes a new file of the first kept bytes of another, then zeros up to size. */
PFW_MUST_USE pfw_status pfw_copy_start(const char *from, const char *to, uint64_t kept,
                                       uint64_t size, pfw_error *error);

/* Removes a file or a folder with all that is in it, as far as it can. Follows no link. */
void pfw_remove_tree(const char *path);

#endif
