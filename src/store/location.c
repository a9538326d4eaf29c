/* Where an index is kept. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/hash.h"
#include "store/segment_file.h"
#include "store/store.h"
#include "trace/listing.h"

static pfw_status put_cache_folder(pfw_buffer *path, pfw_error *error)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *user = getenv("HOME");

    /* The XDG specification has relative paths ignored. */
    if (cache && cache[0] == '/')
        pfw_buffer_format(path, "%s/pfw", cache);
    else if (user && user[0] == '/')
        pfw_buffer_format(path, "%s/.cache/pfw", user);
    else
        return pfw_fail(error, PFW_SYSTEM, "no cache folder: set XDG_CACHE_HOME or HOME");
    return PFW_OK;
}

static pfw_status put_external_path(pfw_store *store, pfw_buffer *path, pfw_error *error)
{
    char real[PATH_MAX];

    if (!realpath(store->trace_folder, real))
        return pfw_fail_errno(error, "%s", store->trace_folder);
    store->real_trace_folder = pfw_arena_copy(&store->storage, pfw_bytes_of(real));
    if (!store->real_trace_folder)
        return pfw_fail_memory(error);

    if (store->index_dir)
        pfw_buffer_add_text(path, store->index_dir);
    else
        PFW_TRY(put_cache_folder(path, error));
    return PFW_OK;
}

pfw_status pfw_store_locate(pfw_store *store, pfw_location location, pfw_error *error)
{
    pfw_buffer path = {0};
    pfw_status status = PFW_OK;

    if (store->paths[location])
        return PFW_OK;
    if (location == PFW_LOCATION_BESIDE)
        pfw_buffer_add_text(&path, store->trace_folder);
    else
        status = put_external_path(store, &path, error);

    if (status == PFW_OK) {
        if (path.length && path.data[path.length - 1] != '/')
            pfw_buffer_add_byte(&path, '/');
        if (location == PFW_LOCATION_BESIDE)
            pfw_buffer_add_text(&path, PFW_INDEX_FOLDER);
        else
            pfw_buffer_format(&path, "%016" PRIx64,
                              pfw_hash(pfw_bytes_of(store->real_trace_folder), 0));
        if (!path.failed)
            store->paths[location] = pfw_arena_copy(&store->storage, pfw_buffer_bytes(&path));
        status = store->paths[location] ? PFW_OK : pfw_fail_memory(error);
    }
    pfw_buffer_free(&path);
    return status;
}

bool pfw_store_can_write_beside(const pfw_store *store)
{
    const char *path = store->paths[PFW_LOCATION_BESIDE];
    struct stat status;

    if (lstat(path, &status) != 0)
        return errno == ENOENT && access(store->trace_folder, W_OK | X_OK) == 0;
    return S_ISDIR(status.st_mode) && access(path, R_OK | W_OK | X_OK) == 0;
}

pfw_status pfw_store_open_folder(pfw_store *store, pfw_location location, pfw_folder *folder,
                                 pfw_error *error)
{
    folder->descriptor = -1;
    PFW_TRY(pfw_store_locate(store, location, error));
    return pfw_folder_open(folder, store->paths[location], error);
}

/* One that cannot be made shows when the next is made. */
static void make_parents(const char *folder, mode_t mode)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s", folder);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, mode);
        *slash = '/';
    }
}

pfw_status pfw_store_make_folder(pfw_store *store, pfw_location location, pfw_folder *folder,
                                 pfw_error *error)
{
    folder->descriptor = -1;
    PFW_TRY(pfw_store_locate(store, location, error));

    /* An index_dir may hold other runs' indexes, some of them shared. */
    if (location == PFW_LOCATION_EXTERNAL)
        make_parents(store->paths[location], store->index_dir ? ACCESSPERMS : S_IRWXU);

    if ((mkdir(store->paths[location], S_IRWXU) == 0 || errno == EEXIST) &&
        pfw_folder_open(folder, store->paths[location], error) == PFW_OK)
        return PFW_OK;
    return pfw_fail_errno(error, "cannot make %s", store->paths[location]);
}

bool pfw_store_holds(const pfw_store *store, pfw_location location, const pfw_segment *segment)
{
    return segment->folder_path && segment->folder_path == store->paths[location];
}
