/* Preloaded into a tool, makes one of its calls go wrong.
 *
 *   PFW_FAULT        allocation: it fails. write: it fails, as do all later ones.
 *                    kill, interrupt: that signal comes before a write, a rename or a removal.
 *   PFW_FAULT_AT     which call, from 1
 *   PFW_FAULT_MARK   a folder to make when that call comes
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static const char *fault = "";
static long target;
static atomic_long calls;

__attribute__((constructor)) static void arm(void)
{
    const char *kind = getenv("PFW_FAULT");
    const char *number = getenv("PFW_FAULT_AT");

    if (kind && number) {
        target = strtol(number, NULL, 10);
        fault = kind;
    }
}

/* Below zero before the chosen call, and above after it. */
static long count_call(const char *kind)
{
    long past = strcmp(fault, kind) == 0 ? ++calls - target : -1;
    const char *mark = past == 0 ? getenv("PFW_FAULT_MARK") : NULL;

    if (mark)
        mkdir(mark, S_IRWXU);
    return past;
}

static bool allocation_fails(void)
{
    if (count_call("allocation") != 0)
        return false;
    errno = ENOMEM;
    return true;
}

static void signal_if_due(void)
{
    if (count_call("kill") == 0)
        raise(SIGKILL);
    if (count_call("interrupt") == 0)
        raise(SIGINT);
}

static bool write_fails(int descriptor)
{
    struct stat status;

    if (fstat(descriptor, &status) != 0 || S_ISFIFO(status.st_mode))
        return false;
    signal_if_due();
    if (count_call("write") < 0)
        return false;
    errno = ENOSPC;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

void *malloc(size_t size)
{
    return allocation_fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return allocation_fails() ? NULL : __libc_realloc(old, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return allocation_fails() ? NULL : __libc_memalign(alignment, size);
}

ssize_t write(int descriptor, const void *bytes, size_t length)
{
    return write_fails(descriptor) ? -1 : syscall(SYS_write, descriptor, bytes, length);
}

ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
    return write_fails(descriptor) ? -1 : syscall(SYS_writev, descriptor, parts, count);
}

ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset)
{
    return write_fails(descriptor) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, length, offset);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    if (to_folder == AT_FDCWD)
        signal_if_due();
    return write_fails(to_folder) ? -1 : renameat2(from_folder, from, to_folder, to, 0);
}

int unlinkat(int folder, const char *name, int flags)
{
    signal_if_due();
    return (int)syscall(SYS_unlinkat, folder, name, flags);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
