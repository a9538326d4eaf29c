/* Where the traces are that stand for a trace folder's files of other formats. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "trace/listing.h"

pfw_path pfw_converted_path(const char *converted, const char *name)
{
    char own[NAME_MAX + 1];

    (void)snprintf(own, sizeof own, "%016" PRIx64 ".pfw.gz", pfw_hash(pfw_bytes_of(name), 0));
    return pfw_path_join(converted, own);
}

pfw_path pfw_stored_path(const pfw_trace_folder *folder, const char *name)
{
    pfw_path path;

    if (folder->converted)
        return pfw_converted_path(folder->converted, name);
    (void)snprintf(path.text, sizeof path.text, "%s%s", folder->prefix, name);
    return path;
}

void pfw_child_process_close(const pfw_child_process *child)
{
    /* After a fork, the copy of a run must neither keep the child nor end it. */
    bool is_own = child->parent == getpid();

    if (is_own)
        shutdown(child->socket, SHUT_RDWR);
    close(child->socket);
    while (is_own && waitpid(child->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}
