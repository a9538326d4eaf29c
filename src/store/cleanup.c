/* Removing files from an index folder: those that no manifest needs, or all of them. */
#include <errno.h>
#include <unistd.h>

#include "store/store.h"

typedef struct {
    const pfw_manifest *superseded;
    PFW_ARRAY(pfw_file_name) names;
} sweeping;

static pfw_status note_unwanted(void *context, const char *name, const struct stat *status,
                                pfw_error *error)
{
    sweeping *sweep = context;
    pfw_file_name unwanted = {0};

    if (strcmp(name, PFW_MANIFEST_NAME) == 0 ||
        !(pfw_file_is_set(name, &(uint64_t){0}) || pfw_manifest_names(sweep->superseded, name) ||
          pfw_file_is_abandoned(name, status)))
        return PFW_OK;
    memcpy(unwanted.text, name, strlen(name));
    return PFW_PUSH(sweep->names, unwanted) ? PFW_OK : pfw_fail_memory(error);
}

void pfw_store_sweep(const pfw_folder *folder, const pfw_manifest *superseded)
{
    sweeping sweep = {.superseded = superseded};
    pfw_manifest current = {0};
    struct stat status;
    pfw_error ignored;

    /* The manifest is read last: a builder may publish, and exit, at any moment before. */
    if (pfw_folder_visit(folder, note_unwanted, &sweep, &ignored) == PFW_OK &&
        pfw_manifest_read(&current, folder, &status, &ignored) == PFW_OK) {
        for (size_t at = 0; at < sweep.names.count; at++) {
            if (!pfw_manifest_names(&current, sweep.names.items[at].text))
                unlinkat(folder->descriptor, sweep.names.items[at].text, 0);
        }
    }
    pfw_manifest_free(&current);
    free(sweep.names.items);
}

void pfw_store_tidy(pfw_store *store, pfw_location location)
{
    pfw_folder folder;
    pfw_error ignored;

    if (pfw_store_open_folder(store, location, &folder, &ignored) == PFW_OK)
        pfw_store_sweep(&folder, &(pfw_manifest){0});
    pfw_folder_close(&folder);
}

typedef struct {
    pfw_folder folder;
    uint64_t bytes;
} removal;

static pfw_status remove_file(void *context, const char *name, const struct stat *status,
                              pfw_error *error)
{
    removal *job = context;

    if (S_ISDIR(status->st_mode))
        return PFW_OK;
    if (unlinkat(job->folder.descriptor, name, 0) != 0 && errno != ENOENT)
        return pfw_fail_errno(error, "cannot remove %s/%s", job->folder.path, name);
    job->bytes += (uint64_t)status->st_size;
    return PFW_OK;
}

pfw_status pfw_store_remove(pfw_store *store, pfw_location location, uint64_t *removed_bytes,
                            pfw_error *error)
{
    removal job = {0};
    pfw_status status = pfw_store_open_folder(store, location, &job.folder, error);

    if (status == PFW_OK)
        status = pfw_folder_visit(&job.folder, remove_file, &job, error);
    else if (status == PFW_SYSTEM && (!store->paths[location] || errno == ENOTDIR))
        status = PFW_END; /* no such location, or a link or a file in its place */
    pfw_folder_close(&job.folder);

    if (status == PFW_OK)
        rmdir(store->paths[location]);
    *removed_bytes += job.bytes;
    return status == PFW_END ? PFW_OK : status;
}
