#include "import/files.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <zlib.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/io.h"
#include "trace/input_problems.h"

enum {
    LINE_HEAD_BYTES = 4 << 10 /* holds all before the arguments, unless a name is very long */
};

ssize_t pfw_read_head(const char *path, char *head, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor >= 0 ? pfw_read_at(descriptor, head, size, 0) : -1;

    if (descriptor >= 0)
        close(descriptor);
    return length;
}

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

uint64_t pfw_hash_of_starts(const char *trace)
{
    static const char key[] = ",\"ts\":";
    gzFile file = gzopen(trace, "rbe");
    char head[LINE_HEAD_BYTES];
    uint64_t sum = 0;

    if (!file)
        return 0;
    for (bool starts_line = true; gzgets(file, head, sizeof head);
         starts_line = strchr(head, '\n') != NULL) {
        const char *ts = starts_line ? strstr(head, key) : NULL;

        if (ts && !strstr(head, "\"cat\":\"" PFW_LOSS_CAT "\"")) {
            size_t length = (size_t)(ts - head) + 1 + strcspn(ts + 1, ",");

            sum += pfw_hash((pfw_bytes){head, length}, 0);
        }
    }
    return gzclose(file) == Z_OK ? sum : 0;
}
