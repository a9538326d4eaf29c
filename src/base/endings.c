#include "base/endings.h"

#include "base/c_locale.h"

#define GZIP_ENDING ".gz"

bool pfw_has_ending(pfw_bytes path, const char *ending)
{
    size_t length = strlen(ending);

    return path.length >= length &&
           pfw_bytes_is_any_case(pfw_bytes_after(path, path.length - length), ending);
}

pfw_bytes pfw_without_ending(pfw_bytes path, const char *ending)
{
    if (path.length > strlen(ending) && pfw_has_ending(path, ending))
        path.length -= strlen(ending);
    return path;
}

bool pfw_path_is_compressed(const char *path)
{
    return pfw_has_ending(pfw_bytes_of(path), GZIP_ENDING);
}

pfw_bytes pfw_path_uncompressed(const char *path)
{
    return pfw_without_ending(pfw_bytes_of(path), GZIP_ENDING);
}
