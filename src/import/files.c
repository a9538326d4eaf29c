#include "import/files.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"

enum {
    OPEN_FOLDERS = 8
};

pfw_path pfw_path_join(const char *folder, const char *name)
{
    pfw_path path;
    bool has_slash = folder[0] && folder[strlen(folder) - 1] == '/';

    (void)snprintf(path.text, sizeof path.text, "%s%s%s", folder, has_slash ? "" : "/", name);
    return path;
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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void pfw_remove_tree(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
