#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/hash.h"

#define NAME_SHAPE "xxxxxxxx-xxxxxxxx-xxxxxxxxxxxxxxxx"

enum {
    /* A builder writes every few seconds. Of one on another machine, nothing else can be known. */
    ABANDONED_SECONDS = 60 * 60,
    FINGERPRINT_DIGITS = 16,
    MOST_SET_LETTERS = 16,
};

pfw_status pfw_folder_open(pfw_folder *folder, const char *path, pfw_error *error)
{
    *folder = (pfw_folder){path, open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
    if (folder->descriptor >= 0)
        return PFW_OK;
    return errno == ENOENT ? PFW_END : pfw_fail_errno(error, "%s", path);
}

void pfw_folder_close(pfw_folder *folder)
{
    if (folder->descriptor >= 0)
        close(folder->descriptor);
    folder->descriptor = -1;
}

pfw_status pfw_folder_read(const pfw_folder *folder, const char *name, int *descriptor,
                           struct stat *status, pfw_error *error)
{
    *descriptor = openat(folder->descriptor, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (*descriptor < 0 && (errno == ENOENT || errno == ESTALE))
        return PFW_END;
    if (*descriptor < 0 && errno != ELOOP)
        return pfw_fail_errno(error, "%s/%s", folder->path, name);

    if (*descriptor >= 0) {
        if (fstat(*descriptor, status) == 0 && S_ISREG(status->st_mode))
            return PFW_OK;
        close(*descriptor);
        *descriptor = -1;
    }
    return pfw_fail(error, PFW_DAMAGED, "%s/%s is not a regular file", folder->path, name);
}

/* Equal for processes that mean the same by a process id. */
static uint32_t machine_id(void)
{
    char host[HOST_NAME_MAX + 1] = {0};
    struct stat space = {0};

    gethostname(host, sizeof host - 1);
    stat("/proc/self/ns/pid", &space);
    return (uint32_t)pfw_hash(pfw_bytes_of(host), space.st_ino);
}

pfw_status pfw_folder_create(const pfw_folder *folder, const char *ending, pfw_file_name *name,
                             int *descriptor, pfw_error *error)
{
    uint64_t random;

    *descriptor = -1;
    if (getrandom(&random, sizeof random, 0) == sizeof random) {
        snprintf(name->text, sizeof name->text, "%08" PRIx32 "-%08x-%016" PRIx64 "%s", machine_id(),
                 (unsigned)getpid(), random, ending);
        *descriptor = openat(folder->descriptor, name->text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                             S_IRUSR | S_IWUSR);
    }
    return *descriptor >= 0 ? PFW_OK : pfw_fail_errno(error, "cannot write in %s", folder->path);
}

bool pfw_file_name_is_valid(const char *name, const char *ending)
{
    for (const char *shape = NAME_SHAPE; *shape; shape++, name++) {
        if (!*name || !strchr(*shape == 'x' ? "0123456789abcdef" : "-", *name))
            return false;
    }
    return strcmp(name, ending) == 0;
}

pfw_file_name pfw_set_file_name(uint64_t fingerprint, const char *set_name)
{
    pfw_file_name name = {0};

    snprintf(name.text, sizeof name.text, "%016" PRIx64 "-%.*s" PFW_SET_ENDING, fingerprint,
             MOST_SET_LETTERS, set_name);
    return name;
}

bool pfw_file_is_set(const char *name, uint64_t *fingerprint)
{
    if (strspn(name, "0123456789abcdef") != FINGERPRINT_DIGITS || name[FINGERPRINT_DIGITS] != '-')
        return false;

    const char *set_name = name + FINGERPRINT_DIGITS + 1;
    size_t letters = strspn(set_name, "abcdefghijklmnopqrstuvwxyz");

    *fingerprint = strtoull(name, NULL, 16);
    return letters && letters <= MOST_SET_LETTERS &&
           strcmp(set_name + letters, PFW_SET_ENDING) == 0;
}

static bool is_ours(const char *name)
{
    return strcmp(name, PFW_MANIFEST_NAME) == 0 || pfw_file_is_set(name, &(uint64_t){0}) ||
           pfw_file_name_is_valid(name, PFW_SEGMENT_ENDING) ||
           pfw_file_name_is_valid(name, PFW_KV_ENDING) ||
           pfw_file_name_is_valid(name, PFW_TEMPORARY_ENDING);
}

pfw_status pfw_folder_visit(const pfw_folder *folder, pfw_file_visitor *visit, void *context,
                            pfw_error *error)
{
    struct dirent **entries;
    int count = scandirat(folder->descriptor, ".", &entries, NULL, NULL);
    pfw_status result = PFW_OK;
    struct stat status;

    if (count < 0)
        return pfw_fail_errno(error, "%s", folder->path);
    for (int at = 0; at < count; at++) {
        const char *name = entries[at]->d_name;

        if (result == PFW_OK && is_ours(name) &&
            fstatat(folder->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            result = visit(context, name, &status, error);
        free(entries[at]);
    }
    free((void *)entries);
    return result;
}

bool pfw_file_is_abandoned(const char *name, const struct stat *status)
{
    char *end;
    unsigned long machine = strtoul(name, &end, 16);
    unsigned long process = strtoul(end + 1, NULL, 16);

    if (status->st_mtime < time(NULL) - ABANDONED_SECONDS)
        return true;
    return machine == machine_id() && process > 0 && process <= INT_MAX &&
           kill((pid_t)process, 0) != 0 && errno == ESRCH;
}
