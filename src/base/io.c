#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"

ssize_t pfw_read_at(int descriptor, void *into, size_t length, uint64_t offset)
{
    size_t done = 0;

    while (done < length) {
        ssize_t got = pread(descriptor, (char *)into + done, length - done, (off_t)(offset + done));

        if (got == 0)
            break;
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return -1;
    }
    return (ssize_t)done;
}

bool pfw_write_all(int descriptor, pfw_bytes bytes)
{
    while (bytes.length) {
        ssize_t written = write(descriptor, bytes.data, bytes.length);

        if (written >= 0)
            bytes = pfw_bytes_after(bytes, (size_t)written);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

const char *pfw_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : P_tmpdir;
}

/* For a file system that cannot make a file without a name, such as NFS. */
static int create_and_unlink(const char *folder)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s/.pfw-XXXXXX", folder) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }

    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    return descriptor;
}

int pfw_scratch_file(const char *folder)
{
    int descriptor = open(folder, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);

    return descriptor >= 0 ? descriptor : create_and_unlink(folder);
}
