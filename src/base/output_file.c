#include "base/output_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/io.h"
#include "base/output_mark.h"

#define PARTIAL_PREFIX ".pfw-partial-"

enum {
    /* A partial file may be another node's, so only its age tells that its writer is gone. */
    ABANDONED_SECONDS = 24 * 60 * 60,
    NAME_SIZE = 80,
    MOST_ACCESS_LIST_BYTES = 4 << 10, /* some 500 entries */
};

struct pfw_output_file {
    int descriptor;
    int folder;              /* -1 if the file is written directly */
    char partial[NAME_SIZE]; /* its hidden name in the folder, if it has one */
    char target[PATH_MAX];   /* with links followed */
    char label[];            /* for messages */
};

static pfw_status fail_to_write(const pfw_output_file *file, pfw_error *error)
{
    return pfw_fail_errno(error, "cannot write %s", file->label);
}

static pfw_output_file *new_file(const char *label)
{
    size_t size = strlen(label) + 1;
    pfw_output_file *file = calloc(1, sizeof *file + size);

    if (!file)
        return NULL;
    file->descriptor = -1;
    file->folder = -1;
    memcpy(file->label, label, size);
    return file;
}

static pfw_status hand_over(pfw_output_file *opened, bool is_open, pfw_output_file **file,
                            pfw_error *error)
{
    pfw_status status = is_open ? PFW_OK : fail_to_write(opened, error);

    if (is_open)
        *file = opened;
    else
        pfw_output_file_close(opened);
    return status;
}

/* Opening such a path again would lose the position and the append mode that the shell set up. */
int pfw_output_descriptor_named(const char *path)
{
    static const char *const FOLDERS[] = {"/dev/fd/", "/proc/self/fd/"};

    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;

    for (size_t at = 0; at < PFW_COUNT_OF(FOLDERS); at++) {
        if (pfw_bytes_starts_with(pfw_bytes_of(path), FOLDERS[at])) {
            const char *digits = path + strlen(FOLDERS[at]);
            char *end;
            unsigned long number = strtoul(digits, &end, 10);

            return end > digits && !*end && number <= INT_MAX ? (int)number : -1;
        }
    }
    return -1;
}

static int open_folder_of(const char *path)
{
    char copy[PATH_MAX];

    (void)snprintf(copy, sizeof copy, "%s", path);
    return open(dirname(copy), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void pfw_output_remove_abandoned(const char *beside)
{
    int folder = open_folder_of(beside);
    struct dirent **entries;
    int count = folder < 0 ? -1 : scandirat(folder, ".", &entries, NULL, NULL);
    struct stat status;

    for (int at = 0; at < count; at++) {
        const char *name = entries[at]->d_name;

        if (pfw_bytes_starts_with(pfw_bytes_of(name), PARTIAL_PREFIX) &&
            fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_uid == geteuid() && status.st_mtime < time(NULL) - ABANDONED_SECONDS)
            unlinkat(folder, name, 0);
        free(entries[at]);
    }
    if (count >= 0)
        free((void *)entries);
    if (folder >= 0)
        close(folder);
}

static void choose_partial_name(char name[NAME_SIZE])
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    (void)snprintf(name, NAME_SIZE, PARTIAL_PREFIX "%x-%lx-%lx-%" PRIxPTR, (unsigned)getpid(),
                   (unsigned long)now.tv_sec, (unsigned long)now.tv_nsec, (uintptr_t)name);
}

const char *pfw_output_hidden_path(pfw_buffer *path, const char *beside)
{
    const char *slash = strrchr(beside, '/');
    char name[NAME_SIZE];

    choose_partial_name(name);
    path->length = 0;
    pfw_buffer_format(path, "%.*s%s", slash ? (int)(slash + 1 - beside) : 0, beside, name);
    return pfw_buffer_string(path);
}

static bool create_unseen(pfw_output_file *file, mode_t mode)
{
    file->folder = open_folder_of(file->target);
    if (file->folder < 0)
        return false;

    /* A nameless file can only be linked through /proc. */
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor = openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    if (file->descriptor >= 0)
        return true;

    choose_partial_name(file->partial);
    file->descriptor =
        openat(file->folder, file->partial, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (file->descriptor < 0)
        file->partial[0] = '\0';
    return file->descriptor >= 0;
}

/* True if the new file then has the old one's access control list, or both have none. */
static bool copy_access_list(const pfw_output_file *file)
{
    char list[MOST_ACCESS_LIST_BYTES];
    ssize_t length = getxattr(file->target, PFW_ACCESS_LIST, list, sizeof list);

    if (length > 0)
        return fsetxattr(file->descriptor, PFW_ACCESS_LIST, list, (size_t)length, 0) == 0;
    if (errno != ENODATA)
        return errno == ENOTSUP;
    return fremovexattr(file->descriptor, PFW_ACCESS_LIST) == 0 || errno == ENODATA;
}

/* The group's bits mean the same only with the same group and list. Without those, the group gets
 * no more than everyone has. */
static bool copy_permissions(const pfw_output_file *file, const struct stat *old, mode_t limit)
{
    mode_t mode = old->st_mode & limit;

    if (mode & S_IRWXG &&
        (fchown(file->descriptor, (uid_t)-1, old->st_gid) != 0 || !copy_access_list(file)))
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    return fchmod(file->descriptor, mode) == 0;
}

static bool open_path(pfw_output_file *file, const char *path, mode_t limit)
{
    int named = pfw_output_descriptor_named(path);
    struct stat old;

    if (named >= 0) {
        file->descriptor = fcntl(named, F_DUPFD_CLOEXEC, 0);
        return file->descriptor >= 0;
    }
    if (stat(path, &old) != 0) {
        if (errno != ENOENT || !*path || path[strlen(path) - 1] == '/')
            return false;
        (void)snprintf(file->target, sizeof file->target, "%s", path);
        return create_unseen(file, DEFFILEMODE & limit);
    }
    if (!S_ISREG(old.st_mode)) {
        file->descriptor = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
        return file->descriptor >= 0;
    }
    return access(path, W_OK) == 0 && realpath(path, file->target) &&
           create_unseen(file, old.st_mode & limit & S_IRWXU) &&
           copy_permissions(file, &old, limit);
}

pfw_status pfw_output_file_open_limited(const char *path, mode_t limit, pfw_output_file **file,
                                        pfw_error *error)
{
    pfw_output_file *opened = new_file(path);

    *file = NULL;
    if (!opened)
        return pfw_fail_memory(error);
    return hand_over(opened, open_path(opened, path, limit), file, error);
}

pfw_status pfw_output_file_open(const char *path, pfw_output_file **file, pfw_error *error)
{
    PFW_TRY(pfw_output_file_open_limited(path, ACCESSPERMS, file, error));
    if ((*file)->partial[0])
        pfw_output_remove_abandoned((*file)->target);
    return PFW_OK;
}

pfw_status pfw_output_file_borrow(int descriptor, pfw_output_file **file, pfw_error *error)
{
    pfw_output_file *opened = new_file("the output");

    *file = NULL;
    if (!opened)
        return pfw_fail_memory(error);
    opened->descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    return hand_over(opened, opened->descriptor >= 0, file, error);
}

int pfw_output_file_descriptor(const pfw_output_file *file)
{
    return file->descriptor;
}

const char *pfw_output_file_target(const pfw_output_file *file)
{
    return file->folder >= 0 ? file->target : NULL;
}

pfw_status pfw_output_file_write(pfw_output_file *file, pfw_bytes bytes, pfw_error *error)
{
    if (pfw_write_all(file->descriptor, bytes))
        return PFW_OK;
    return errno == EPIPE ? PFW_END : fail_to_write(file, error);
}

/* A link cannot replace a file, so where one exists the link is a hidden name, to be renamed. */
static bool link_nameless(pfw_output_file *file, const char *path)
{
    char source[NAME_SIZE];

    (void)snprintf(source, sizeof source, "/proc/self/fd/%d", file->descriptor);
    if (linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        return true;
    if (errno != EEXIST)
        return false;
    choose_partial_name(file->partial);
    return linkat(AT_FDCWD, source, file->folder, file->partial, AT_SYMLINK_FOLLOW) == 0;
}

pfw_status pfw_output_file_commit_as(pfw_output_file *file, const char *path, pfw_error *error)
{
    bool is_nameless = file->folder >= 0 && !file->partial[0];
    int descriptor = file->descriptor;

    if (file->folder >= 0)
        pfw_output_mark_set(descriptor);
    if (is_nameless && !link_nameless(file, path))
        return fail_to_write(file, error);

    /* A network file system may report a full disk only now. */
    file->descriptor = -1;
    if (close(descriptor) != 0)
        return fail_to_write(file, error);

    if (file->partial[0] && renameat(file->folder, file->partial, AT_FDCWD, path) != 0)
        return fail_to_write(file, error);
    file->partial[0] = '\0';
    return PFW_OK;
}

pfw_status pfw_output_file_commit(pfw_output_file *file, pfw_error *error)
{
    return pfw_output_file_commit_as(file, file->target, error);
}

void pfw_output_file_close(pfw_output_file *file)
{
    if (!file)
        return;
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->partial[0])
        unlinkat(file->folder, file->partial, 0);
    if (file->folder >= 0)
        close(file->folder);
    free(file);
}

pfw_status pfw_output_file_save(const char *path, pfw_bytes contents, pfw_error *error)
{
    pfw_output_file *file;
    pfw_status status;

    PFW_TRY(path ? pfw_output_file_open(path, &file, error)
                 : pfw_output_file_borrow(STDOUT_FILENO, &file, error));
    status = pfw_output_file_write(file, contents, error);
    if (status == PFW_OK)
        status = pfw_output_file_commit(file, error);
    pfw_output_file_close(file);
    return status;
}
