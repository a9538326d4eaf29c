#include "report/replay/paths.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/replay/folder.h"

#define DATA_FOLDER "/pfw-replay-%08" PRIx32

enum {
    /* fio reads 256 bytes of a path, which has the data folder, a number and a name too. */
    MOST_ROOT_BYTES = 180,
    MOST_NAME_BYTES = 32,
};

/* It means nothing to fio, in an iolog or in a job. */
static bool is_plain(char byte)
{
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '.' || byte == '_' || byte == '-';
}

static bool fio_can_read(const char *root)
{
    for (const char *at = root; *at; at++)
        if (!is_plain(*at) && !strchr("/+,=@", *at) && (unsigned char)*at < 0x80)
            return false;
    return strlen(root) <= MOST_ROOT_BYTES;
}

/* An absolute path stays as typed, since the job may be for another machine. */
static pfw_status find_root(pfw_reporter *reporter, const char **root, pfw_error *error)
{
    const char *typed = *root = reporter->options->root;
    char found[PATH_MAX];
    struct stat status;

    if (stat(typed, &status) == 0 && !S_ISDIR(status.st_mode))
        return pfw_fail(error, PFW_USAGE, "--root: %s is not a folder", typed);
    if (*typed == '/' && !strstr(typed, "/.."))
        return PFW_OK;

    if (realpath(typed, found))
        *root = pfw_reporter_format(reporter, "%s", found);
    else if (*typed != '/' && !getcwd(found, sizeof found))
        return pfw_fail_errno(error, "--root: cannot find the current folder");
    else if (*typed != '/')
        *root = pfw_reporter_format(reporter, "%s/%s", found, typed);
    /* On its way, fio would make the folder that .. leaves. */
    if (strstr(pfw_reporter_format(reporter, "%s/", *root), "/../"))
        return pfw_fail(error, PFW_USAGE,
                        "--root: %s does not exist; make it, or name it without ..", typed);
    return PFW_OK;
}

pfw_status pfw_replay_choose_paths(pfw_reporter *reporter, uint64_t seed, pfw_replay_paths *paths,
                                   pfw_error *error)
{
    PFW_TRY(find_root(reporter, &paths->root, error));

    int length = (int)strlen(paths->root);
    uint32_t number = (uint32_t)seed;
    struct stat status;

    while (length > 0 && paths->root[length - 1] == '/')
        length--;
    do
        paths->data =
            pfw_reporter_format(reporter, "%.*s" DATA_FOLDER, length, paths->root, ++number);
    while (lstat(paths->data, &status) == 0);

    paths->needs_link = !fio_can_read(paths->root);
    if (paths->needs_link && stat(paths->root, &status) != 0)
        return pfw_fail(error, PFW_USAGE,
                        "--root: fio cannot make a folder with such a name; first make %s",
                        paths->root);
    paths->prefix = paths->needs_link
                        ? pfw_reporter_format(reporter, PFW_REPLAY_LINK DATA_FOLDER "/", number)
                        : pfw_reporter_format(reporter, "%s/", paths->data);
    return PFW_OK;
}

const char *pfw_replay_file_name(pfw_reporter *reporter, size_t number, pfw_cell traced)
{
    pfw_bytes path = pfw_texts_get(reporter->texts, traced);
    char name[MOST_NAME_BYTES + 1] = {0};
    size_t length = 0;

    while (length < PFW_MIN(path.length, (size_t)MOST_NAME_BYTES) &&
           path.data[path.length - length - 1] != '/')
        length++;
    for (size_t at = 0; at < length; at++) {
        name[at] = path.data[path.length - length + at];
        if (!is_plain(name[at]))
            name[at] = '_';
    }
    return pfw_reporter_format(reporter, "%zu-%s", number, name);
}
