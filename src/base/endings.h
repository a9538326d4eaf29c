/* The endings of file names, which count in any letter case. */
#ifndef PFW_BASE_ENDINGS_H
#define PFW_BASE_ENDINGS_H

#include "base/bytes.h"

bool pfw_has_ending(pfw_bytes path, const char *ending);

/* The path as it is if it lacks the ending, or is nothing else. */
pfw_bytes pfw_without_ending(pfw_bytes path, const char *ending);

/* Whether it ends in .gz. */
bool pfw_path_is_compressed(const char *path);

/* A view of the path without any .gz, in which to look for the ending of a format. */
pfw_bytes pfw_path_uncompressed(const char *path);

#endif
