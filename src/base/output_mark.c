#include "base/output_mark.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/hash.h"

#define ATTRIBUTE "user.pfw.written"

enum {
    MILLISECOND_NS = 1000 * 1000
};

typedef struct {
    char text[64];
} attribute;

/* Odd, so that no time which was rounded passes for a mark. */
static long checksum_ns(const struct stat *status)
{
    uint64_t hash = pfw_hash_integer(status->st_size, (uint64_t)status->st_mtim.tv_sec);

    return (long)(hash % MILLISECOND_NS) | 1;
}

static attribute attribute_for(const struct stat *status)
{
    attribute value;

    (void)snprintf(value.text, sizeof value.text, "%lld %lld.%09ld", (long long)status->st_size,
                   (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    return value;
}

void pfw_output_mark_set(int descriptor)
{
    struct stat status;

    if (fstat(descriptor, &status) != 0)
        return;

    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, status.st_mtim};

    times[1].tv_nsec += checksum_ns(&status) - times[1].tv_nsec % MILLISECOND_NS;
    (void)futimens(descriptor, times);

    /* The file system may have rounded the time. */
    if (fstat(descriptor, &status) == 0) {
        attribute value = attribute_for(&status);

        (void)fsetxattr(descriptor, ATTRIBUTE, value.text, strlen(value.text), 0);
    }
}

pfw_output_mark pfw_output_mark_of(const char *path)
{
    attribute stored = {{0}};
    struct stat status;

    if (stat(path, &status) != 0)
        return PFW_MARK_ABSENT;
    if (status.st_mtim.tv_nsec % MILLISECOND_NS == checksum_ns(&status))
        return PFW_MARK_VALID;
    if (getxattr(path, ATTRIBUTE, stored.text, sizeof stored.text - 1) <= 0)
        return PFW_MARK_ABSENT;
    if (strcmp(stored.text, attribute_for(&status).text) == 0)
        return PFW_MARK_VALID;
    return strtoll(stored.text, NULL, 10) == status.st_size ? PFW_MARK_ABSENT : PFW_MARK_RESIZED;
}
