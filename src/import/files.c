#include "import/files.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"

static bool copy_bytes(int from, int to, uint64_t left)
{
    while (left) {
        ssize_t copied = sendfile(to, from, NULL, PFW_MIN(left, INT_MAX));

        if (copied <= 0)
            return copied == 0;
        left -= (uint64_t)copied;
    }
    return true;
}

pfw_status pfw_copy_start(const char *from, const char *to, uint64_t kept, uint64_t size,
                          pfw_error *error)
{
    int input = open(from, O_RDONLY | O_CLOEXEC);
    int output = input < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    pfw_status status = PFW_OK;

    if (output < 0 || !copy_bytes(input, output, kept) || ftruncate(output, (off_t)size) != 0)
        status = pfw_fail_errno(error, "cannot copy the whole part of %s", from);
    if (output >= 0)
        close(output);
    if (input >= 0)
        close(input);
    return status;
}
