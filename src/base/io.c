#include "base/io.h"

#include <errno.h>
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
