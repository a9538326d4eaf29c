#include "store/readers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/io.h"

#define UMASK_LABEL "\nUmask:"

void pfw_readers_narrow(pfw_readers *readers, mode_t mode, gid_t group)
{
    if ((mode & S_IRGRP) && (mode & S_IROTH))
        return;

    bool is_shared = readers->scope == PFW_EVERYONE ||
                     (readers->scope == PFW_ONE_GROUP && readers->group == group);
    readers->scope = is_shared && (mode & S_IRGRP) ? PFW_ONE_GROUP : PFW_NOBODY;
    readers->group = group;
}

void pfw_readers_narrow_to_path(pfw_readers *readers, const char *real_path)
{
    char path[PATH_MAX];
    struct stat status;

    snprintf(path, sizeof path, "%s", real_path);
    for (char *slash = strrchr(path, '/'); slash; slash = strrchr(path, '/')) {
        if (stat(path, &status) != 0 || pfw_has_access_list(path))
            readers->scope = PFW_NOBODY;
        else /* a folder admits by its search bits, which lie two below the read bits */
            pfw_readers_narrow(readers, (status.st_mode & (S_IXGRP | S_IXOTH)) << 2, status.st_gid);
        *slash = '\0';
    }
}

bool pfw_has_access_list(const char *path)
{
    return getxattr(path, PFW_ACCESS_LIST, NULL, 0) > 0;
}

static mode_t allowed_bits(pfw_readers readers, gid_t group)
{
    if (readers.scope == PFW_EVERYONE)
        return S_IRGRP | S_IROTH;
    return readers.scope == PFW_ONE_GROUP && readers.group == group ? S_IRGRP : 0;
}

bool pfw_readers_is_exceeded(pfw_readers readers, const struct stat *status)
{
    return status->st_mode & (S_IRGRP | S_IROTH) & ~allowed_bits(readers, status->st_gid);
}

/* umask() can only be read by setting it, which would race with the caller's other threads. */
mode_t pfw_umask(void)
{
    char text[256] = {0};
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *label = NULL;

    if (descriptor >= 0) {
        if (pfw_read_at(descriptor, text, sizeof text - 1, 0) > 0)
            label = strstr(text, UMASK_LABEL);
        close(descriptor);
    }
    return label ? (mode_t)strtoul(label + strlen(UMASK_LABEL), NULL, 8) : S_IRWXG | S_IRWXO;
}

bool pfw_readers_is_unreached(pfw_readers readers, const struct stat *status)
{
    mode_t granted = status->st_mode & allowed_bits(readers, status->st_gid);

    return allowed_bits(readers, readers.group) & ~pfw_umask() & ~granted;
}

void pfw_readers_admit(pfw_readers readers, int descriptor)
{
    if (readers.scope == PFW_NOBODY)
        return;
    /* The group's bits would also switch on the entries from the folder's default list. */
    if (readers.scope == PFW_ONE_GROUP &&
        (fchown(descriptor, (uid_t)-1, readers.group) != 0 ||
         (fremovexattr(descriptor, PFW_ACCESS_LIST) != 0 && errno != ENODATA && errno != ENOTSUP)))
        return;
    fchmod(descriptor, S_IRUSR | S_IWUSR | (allowed_bits(readers, readers.group) & ~pfw_umask()));
}

bool pfw_readers_enforce(pfw_readers readers, int descriptor)
{
    struct stat status;

    if (fstat(descriptor, &status) != 0)
        return false;
    if (!pfw_readers_is_exceeded(readers, &status))
        return true;
    if (fchmod(descriptor, status.st_mode & S_IRWXU) != 0)
        return false;
    if (status.st_mode & S_IRGRP)
        pfw_readers_admit(readers, descriptor);
    return true;
}
