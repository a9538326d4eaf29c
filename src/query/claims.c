/* Keeps outputs away from the traces of the run that is being read. */
#include <libgen.h>
#include <limits.h>

#include "query/metadata.h"
#include "query/run.h"

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_dev == other->st_dev &&
           status.st_ino == other->st_ino;
}

static bool is_an_input(const pfw_run *run, const char *path)
{
    struct stat status;
    pfw_buffer trace_path = {0};
    bool found = false;

    if (stat(path, &status) != 0)
        return false;
    for (size_t trace = 0; !found && trace < run->index.traces.count; trace++) {
        const char *input = pfw_run_trace_path(run, trace, &trace_path);

        found = !input || is_same_file(input, &status);
    }
    pfw_buffer_free(&trace_path);
    return found;
}

/* Whether a search of the folder would come to the one at the real path inner. */
static bool search_reaches(const char *folder, const char *inner)
{
    char outer[PATH_MAX];

    if (!realpath(folder, outer))
        return false;

    size_t length = strcmp(outer, "/") == 0 ? 0 : strlen(outer);
    return strncmp(outer, inner, length) == 0 && (inner[length] == '\0' || inner[length] == '/') &&
           !strstr(inner + length, "/.");
}

static bool is_inside(const pfw_run *run, const char *path)
{
    char copy[PATH_MAX];
    char folder[PATH_MAX];

    if (!memccpy(copy, path, '\0', sizeof copy) || !realpath(dirname(copy), folder))
        return false;
    for (size_t at = 0; at < run->index.listing.homes.count; at++) {
        const pfw_home *home = &run->index.listing.homes.items[at];

        if (home->is_whole && search_reaches(home->folder, folder))
            return true;
    }
    return false;
}

bool pfw_run_claims_path(const pfw_run *run, const char *path, bool is_trace)
{
    char target[PATH_MAX];

    if (is_an_input(run, path))
        return true;
    return is_trace && (is_inside(run, path) || (realpath(path, target) && is_inside(run, target)));
}
