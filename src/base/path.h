/* Paths that need no allocation, and folders as a whole. */
#ifndef PFW_BASE_PATH_H
#define PFW_BASE_PATH_H

#include <limits.h>

#include "pfw/common.h"

typedef struct {
    char text[PATH_MAX + NAME_MAX + 2]; /* so that a path is refused by the system, and never cut */
} pfw_path;

pfw_path pfw_path_join(const char *folder, const char *name);

/* Removes a file or a folder with all that is in it, as far as it can, and gives the size of the
 * files that went. Follows no link. */
uint64_t pfw_remove_tree(const char *path);

#endif
