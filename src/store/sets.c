#include "store/sets.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static pfw_status open_readable(const pfw_folder *folder, const char *name, pfw_set_file **file,
                                pfw_error *error)
{
    pfw_status status = pfw_set_file_open(folder, name, file, error);

    if (status != PFW_OK) {
        pfw_set_file_close(*file);
        *file = NULL;
    }
    return status;
}

/* What is absent or closed to this user is only computed again. */
static pfw_status unless_absent(pfw_status status)
{
    return status == PFW_END || status == PFW_SYSTEM ? PFW_OK : status;
}

pfw_status pfw_store_open_set(pfw_store *store, pfw_location location, const pfw_file_name *name,
                              pfw_set_file **file, pfw_error *error)
{
    pfw_folder folder;
    pfw_status status = pfw_store_open_folder(store, location, &folder, error);

    *file = NULL;
    if (status == PFW_OK)
        status = open_readable(&folder, name->text, file, error);
    pfw_folder_close(&folder);
    return unless_absent(status);
}

pfw_set_file *pfw_store_create_set(pfw_store *store, pfw_location location,
                                   const pfw_file_name *name, pfw_pending_set *pending)
{
    pfw_error ignored;
    int descriptor;

    if (pfw_store_make_folder(store, location, &pending->folder, &ignored) == PFW_OK &&
        pfw_folder_create(&pending->folder, PFW_TEMPORARY_ENDING, &pending->temporary, &descriptor,
                          &ignored) == PFW_OK)
        return pfw_set_file_create(pending->folder.path, name->text, descriptor);

    pfw_folder_close(&pending->folder);
    *pending = (pfw_pending_set){0};
    return pfw_set_file_create(NULL, name->text, -1);
}

void pfw_pending_set_close(pfw_pending_set *pending)
{
    if (!pending->temporary.text[0])
        return;
    unlinkat(pending->folder.descriptor, pending->temporary.text, 0);
    pfw_folder_close(&pending->folder);
    *pending = (pfw_pending_set){0};
}

typedef struct {
    const pfw_folder *folder;
    const uint64_t *kept; /* the fingerprint of the sets to keep, or NULL */
    bool has_failed;
} removal;

static pfw_status remove_set(void *context, const char *name, const struct stat *status,
                             pfw_error *error)
{
    removal *job = context;
    uint64_t fingerprint;

    (void)status;
    (void)error;
    if (pfw_file_is_set(name, &fingerprint) && !(job->kept && *job->kept == fingerprint))
        job->has_failed |= unlinkat(job->folder->descriptor, name, 0) != 0 && errno != ENOENT;
    return PFW_OK;
}

static bool remove_sets(const pfw_folder *folder, const uint64_t *kept)
{
    removal job = {folder, kept, false};
    pfw_error ignored;

    return pfw_folder_visit(folder, remove_set, &job, &ignored) == PFW_OK && !job.has_failed;
}

bool pfw_store_remove_sets(pfw_store *store, pfw_location location)
{
    pfw_folder folder;
    pfw_error ignored;
    pfw_status status = pfw_store_open_folder(store, location, &folder, &ignored);
    bool is_done = status == PFW_END || (status == PFW_OK && remove_sets(&folder, NULL));

    pfw_folder_close(&folder);
    return is_done;
}

/* Whether the index is still that of the set. Narrows the readers to its manifest's. */
static bool is_current(const char *index_path, const pfw_file_name *name, pfw_readers *readers)
{
    pfw_manifest manifest = {0};
    pfw_folder folder;
    struct stat status;
    pfw_error ignored;
    bool is_named = pfw_folder_open(&folder, index_path, &ignored) == PFW_OK &&
                    pfw_manifest_read(&manifest, &folder, &status, &ignored) == PFW_OK &&
                    pfw_manifest_names(&manifest, name->text);

    if (is_named)
        pfw_readers_narrow(readers, status.st_mode, status.st_gid);
    pfw_manifest_free(&manifest);
    pfw_folder_close(&folder);
    return is_named;
}

pfw_status pfw_pending_set_publish(const pfw_pending_set *pending, const pfw_set_file *file,
                                   const pfw_file_name *name, const char *index_path,
                                   pfw_readers readers, pfw_error *error)
{
    const pfw_folder *folder = &pending->folder;
    uint64_t fingerprint;

    if (!pending->temporary.text[0] || !pfw_file_is_set(name->text, &fingerprint) ||
        !is_current(index_path, name, &readers))
        return PFW_OK;

    int descriptor = pfw_set_file_descriptor(file);
    if (descriptor >= 0)
        pfw_readers_admit(readers, descriptor);
    if (descriptor < 0 ||
        renameat(folder->descriptor, pending->temporary.text, folder->descriptor, name->text) != 0)
        return pfw_fail_errno(error, "cannot write in %s", folder->path);

    /* A writer that changed the index just before the rename has not seen this file. */
    if (!is_current(index_path, name, &readers) || !pfw_readers_enforce(readers, descriptor))
        unlinkat(folder->descriptor, name->text, 0);
    else if (strcmp(index_path, folder->path) != 0)
        remove_sets(folder, &fingerprint);
    else
        pfw_store_sweep(folder, &(pfw_manifest){0});
    return PFW_OK;
}

typedef struct {
    pfw_folder folder;
    uint64_t fingerprint;
    bool is_quick;
    uint64_t bytes;
} audit;

static pfw_status audit_set(void *context, const char *name, const struct stat *found,
                            pfw_error *error)
{
    audit *job = context;
    uint64_t fingerprint;
    pfw_set_file *file;

    if (!pfw_file_is_set(name, &fingerprint) || fingerprint != job->fingerprint)
        return PFW_OK;
    job->bytes += (uint64_t)found->st_size;

    pfw_status status = open_readable(&job->folder, name, &file, error);
    if (status == PFW_OK && !job->is_quick)
        status = pfw_set_file_audit(file, error);
    pfw_set_file_close(file);
    return unless_absent(status);
}

pfw_status pfw_store_audit_sets(pfw_store *store, pfw_location location, uint64_t fingerprint,
                                bool is_quick, uint64_t *bytes, pfw_error *error)
{
    audit job = {.fingerprint = fingerprint, .is_quick = is_quick};
    pfw_status status = pfw_store_open_folder(store, location, &job.folder, error);

    if (status == PFW_OK)
        status = pfw_folder_visit(&job.folder, audit_set, &job, error);
    pfw_folder_close(&job.folder);
    *bytes += job.bytes;
    return unless_absent(status);
}
