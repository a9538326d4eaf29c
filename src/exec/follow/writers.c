#include "exec/follow/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "model/run.h"

/* A shared file system may grant a lease while another node writes. */
static bool is_local(int descriptor)
{
    static const uint32_t kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC};
    struct statfs system;

    if (fstatfs(descriptor, &system) != 0)
        return false;
    for (size_t at = 0; at < PFW_COUNT_OF(kinds); at++) {
        if ((uint32_t)system.f_type == kinds[at])
            return true;
    }
    return false;
}

/* A read lease is refused while the file is open for writing, and ends with the descriptor. One who
 * opens it in that moment sends a signal, which must not be SIGIO, since that kills. */
static pfw_writers writers_of(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    pfw_writers writers = PFW_WRITERS_UNKNOWN;

    if (descriptor < 0)
        return writers;
    if (is_local(descriptor) && fcntl(descriptor, F_SETSIG, SIGURG) == 0) {
        if (fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0)
            writers = PFW_WRITERS_NONE;
        else if (errno == EAGAIN)
            writers = PFW_WRITERS_SOME;
    }
    close(descriptor);
    return writers;
}

pfw_writers pfw_run_find_writers(const pfw_run *run, bool of_empty_traces)
{
    pfw_writers writers = PFW_WRITERS_NONE;
    pfw_buffer path = {0};

    for (size_t trace = 0; writers == PFW_WRITERS_NONE && trace < run->index.traces.count;
         trace++) {
        if (!of_empty_traces || pfw_run_record(run, trace)->is_empty)
            writers =
                pfw_run_trace_path(run, trace, &path) ? writers_of(path.data) : PFW_WRITERS_UNKNOWN;
    }
    pfw_buffer_free(&path);
    return writers;
}
