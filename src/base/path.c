#include "base/path.h"

#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

pfw_path pfw_path_join(const char *folder, const char *name)
{
    pfw_path path;
    bool has_slash = folder[0] && folder[strlen(folder) - 1] == '/';

    (void)snprintf(path.text, sizeof path.text, "%s%s%s", folder, has_slash ? "" : "/", name);
    return path;
}

uint64_t pfw_remove_tree(const char *path)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    uint64_t bytes = 0;

    if (!walk)
        return 0;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (entry->fts_info != FTS_D && remove(entry->fts_path) == 0 && entry->fts_info == FTS_F)
            bytes += (uint64_t)entry->fts_statp->st_size;
    }
    fts_close(walk);
    return bytes;
}
