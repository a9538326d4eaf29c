/* Opening an index folder to other users, and closing it and its files again. */
#include <unistd.h>

#include "store/segment_file.h"
#include "store/store.h"

/* Clears and sets bits of a folder's mode, and gives the result. */
static pfw_status change_mode(const char *path, mode_t cleared, mode_t set, mode_t *mode,
                              pfw_error *error)
{
    pfw_folder folder;
    struct stat before = {0};
    pfw_status status = pfw_folder_open(&folder, path, error);

    if (status == PFW_OK && fstat(folder.descriptor, &before) != 0)
        status = pfw_fail_errno(error, "%s", path);

    *mode = (before.st_mode & ~cleared) | set;
    if (status == PFW_OK && fchmodat(folder.descriptor, ".", *mode & ALLPERMS, 0) != 0)
        *mode = before.st_mode; /* it is another user's, or the file system has no modes */
    pfw_folder_close(&folder);
    return status;
}

pfw_status pfw_store_share_folder(pfw_store *store, pfw_location location, bool *is_open,
                                  pfw_error *error)
{
    struct stat trace_folder = {.st_mode = ACCESSPERMS};
    mode_t mode;

    /* Whoever cannot replace the traces must not be able to replace their index. */
    if (location == PFW_LOCATION_BESIDE && stat(store->trace_folder, &trace_folder) != 0)
        return pfw_fail_errno(error, "%s", store->trace_folder);

    mode_t granted = trace_folder.st_mode & (S_IRWXG | S_IRWXO | S_ISVTX) & ~pfw_umask();
    pfw_status status = change_mode(store->paths[location], 0, granted, &mode, error);

    *is_open = status == PFW_OK && (mode & (S_IXGRP | S_IXOTH));
    return status == PFW_END ? PFW_OK : status;
}

void pfw_store_unshare_folder(pfw_store *store, pfw_location location)
{
    pfw_error ignored;
    mode_t mode;

    change_mode(store->paths[location], S_IRWXG | S_IRWXO, 0, &mode, &ignored);
}

bool pfw_store_can_keep(const pfw_segment *segment, pfw_readers readers)
{
    struct stat status;

    return segment->folder_path && lstat(segment->path, &status) == 0 &&
           (uint64_t)status.st_size == segment->label.bytes &&
           !pfw_readers_is_exceeded(readers, &status);
}

typedef struct {
    pfw_folder folder;
    pfw_readers readers;
    bool has_failed;
} restriction;

static pfw_status restrict_file(void *context, const char *name, const struct stat *status,
                                pfw_error *error)
{
    restriction *job = context;
    struct stat opened;
    int descriptor;

    if (!S_ISREG(status->st_mode) || !pfw_readers_is_exceeded(job->readers, status))
        return PFW_OK;
    if (pfw_folder_read(&job->folder, name, &descriptor, &opened, error) == PFW_OK) {
        job->has_failed |= !pfw_readers_enforce(job->readers, descriptor);
        close(descriptor);
    }
    return PFW_OK;
}

bool pfw_store_restrict(pfw_store *store, pfw_location location, pfw_readers readers)
{
    restriction job = {.readers = readers};
    pfw_error ignored;
    pfw_status status = pfw_store_open_folder(store, location, &job.folder, &ignored);

    if (status == PFW_OK)
        status = pfw_folder_visit(&job.folder, restrict_file, &job, &ignored);
    pfw_folder_close(&job.folder);
    return status == PFW_OK && !job.has_failed;
}
