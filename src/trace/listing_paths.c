/* From the paths of a command line to trace folders. */
#include "trace/listing.h"

#include <errno.h>
#include <limits.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/endings.h"
#include "base/notice.h"
#include "trace/listing_parts.h"

#define NO_TRACES "%s: no traces (*.pfw or *.pfw.gz) in this folder or below it"
#define NOT_A_FILE "is not a regular file; save it to one first, or name the .gz itself"

/* The coarsest timestamps in use. A file this fresh can change again and keep its stamp. */
#define SETTLING_NS INT64_C(2000000000)

pfw_stamp pfw_stamp_of(const struct stat *status)
{
    return (pfw_stamp){.size = (uint64_t)status->st_size,
                       .inode = status->st_ino,
                       .modified_ns = pfw_timespec_ns(status->st_mtim),
                       .changed_ns = pfw_timespec_ns(status->st_ctim)};
}

bool pfw_stamp_is_settled(const pfw_stamp *stamp, int64_t listed_ns)
{
    /* A modification time can be set to anything, and one in the future says nothing. */
    return stamp->changed_ns < listed_ns - SETTLING_NS &&
           (stamp->modified_ns < listed_ns - SETTLING_NS ||
            stamp->modified_ns > listed_ns + SETTLING_NS);
}

bool pfw_identity_add(pfw_dictionary *set, pfw_identity identity, bool *is_new)
{
    size_t count = set->keys.count;
    uint32_t id = pfw_dictionary_add(set, PFW_BYTES_OF_VALUE(identity));

    *is_new = id == count;
    return id != PFW_NO_ID;
}

size_t pfw_trace_ending(const char *name)
{
    static const char *const endings[] = {".pfw.gz", ".pfw"};

    for (size_t at = 0; at < PFW_COUNT_OF(endings); at++) {
        if (pfw_has_ending(pfw_bytes_of(name), endings[at]))
            return strlen(endings[at]);
    }
    return 0;
}

pfw_listed_file pfw_listed_file_of(const struct stat *status, bool is_link)
{
    /* A link can lead through folders that keep others out, so nobody else is taken to read it. */
    return (pfw_listed_file){.stamp = pfw_stamp_of(status),
                             .readers = is_link ? 0 : status->st_mode & (S_IRGRP | S_IROTH),
                             .group = status->st_gid,
                             .is_link = is_link,
                             .device = status->st_dev};
}

pfw_status pfw_listing_add_failure(pfw_listing *listing, pfw_trace_folder *folder, const char *name,
                                   const char *cause, pfw_error *error)
{
    pfw_listed_file file = {.name = name,
                            .failure = pfw_arena_copy(&listing->storage, pfw_bytes_of(cause))};

    return file.failure && PFW_PUSH(folder->files, file) ? PFW_OK : pfw_fail_memory(error);
}

typedef struct {
    pfw_listing *listing;
    pfw_dictionary folder_keys; /* by trace folder: its identity, or its path if it has none */
    /* A shell pattern gives thousands of files of one folder in a row, so the last is kept. */
    pfw_bytes last_prefix;
    pfw_identity last_identity;
    uint32_t last_folder;
    bool any_exists;
} opening;

/* The trace folder of a folder, whose text may be empty or end in a slash. NULL if memory is short.
 */
static pfw_trace_folder *folder_of(opening *state, pfw_bytes text)
{
    pfw_listing *listing = state->listing;

    if (state->last_prefix.data && pfw_bytes_equal(text, state->last_prefix))
        return &listing->folders.items[state->last_folder];

    char *path = pfw_arena_copy(&listing->storage, text.length ? text : PFW_LITERAL("."));
    char *prefix = pfw_arena_array(&listing->storage, text.length + 2, 1);
    if (!path || !prefix)
        return NULL;
    if (strcmp(path, ".") != 0) {
        memcpy(prefix, text.data, text.length);
        if (prefix[text.length - 1] != '/')
            prefix[text.length] = '/';
    }

    struct stat status;
    bool exists = stat(path, &status) == 0;
    pfw_identity identity = exists ? pfw_identity_of(&status) : (pfw_identity){0};
    pfw_bytes key = exists ? PFW_BYTES_OF_VALUE(identity) : text;
    uint32_t id = pfw_dictionary_add(&state->folder_keys, key);

    if (id == PFW_NO_ID ||
        (id == listing->folders.count &&
         !PFW_PUSH(listing->folders, (pfw_trace_folder){.path = path, .prefix = prefix})))
        return NULL;
    state->last_prefix = text;
    state->last_identity = identity;
    state->last_folder = id;
    return &listing->folders.items[id];
}

/* Where the last part of a path starts. Slashes after it belong to it. */
static size_t name_offset(const char *path)
{
    size_t at = strlen(path);

    while (at > 0 && path[at - 1] == '/')
        at--;
    while (at > 0 && path[at - 1] != '/')
        at--;
    return at;
}

static pfw_status add_path(opening *state, const char *path, pfw_error *error)
{
    struct stat status;
    int cause = lstat(path, &status) == 0 ? 0 : errno;
    bool is_link = !cause && S_ISLNK(status.st_mode);

    if (is_link && stat(path, &status) != 0)
        cause = errno;
    state->any_exists |= !cause && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));

    bool is_folder = !cause && S_ISDIR(status.st_mode);
    size_t split = is_folder ? strlen(path) : name_offset(path);
    pfw_trace_folder *folder = folder_of(state, (pfw_bytes){path, split});
    const char *name = pfw_arena_copy(&state->listing->storage, pfw_bytes_of(path + split));

    if (!folder || !name)
        return pfw_fail_memory(error);
    if (is_folder) {
        folder->is_whole = true;
        return PFW_OK;
    }
    if (cause || !S_ISREG(status.st_mode)) {
        const char *why = cause ? strerror(cause) : NOT_A_FILE;

        return pfw_listing_add_failure(state->listing, folder, name, why, error);
    }

    pfw_listed_file file = pfw_listed_file_of(&status, is_link);
    file.name = name;
    file.beside = state->last_identity;
    return PFW_PUSH(folder->files, file) ? PFW_OK : pfw_fail_memory(error);
}

/* A redirected file is named by its own path, so that its index does not go into /dev. */
static const char *behind_descriptor(const char *path, pfw_arena *storage)
{
    char real[PATH_MAX];
    struct stat status;

    if ((strcmp(path, "/dev/stdin") != 0 &&
         !pfw_bytes_starts_with(pfw_bytes_of(path), "/dev/fd/")) ||
        !realpath(path, real) || stat(real, &status) != 0 || !S_ISREG(status.st_mode))
        return path;
    return pfw_arena_copy(storage, pfw_bytes_of(real));
}

static pfw_status add_paths(pfw_listing *listing, const char *const *paths, size_t path_count,
                            pfw_error *error)
{
    opening state = {.listing = listing};
    pfw_status status = PFW_OK;

    for (size_t at = 0; at < path_count && status == PFW_OK; at++) {
        const char *path = behind_descriptor(paths[at], &listing->storage);

        if (!path)
            status = pfw_fail_memory(error);
        else if (!path[0])
            status = pfw_fail(error, PFW_USAGE, "a path is empty; name a folder or a trace");
        else
            status = add_path(&state, path, error);
    }
    pfw_dictionary_free(&state.folder_keys);
    PFW_TRY(status);

    if (!state.any_exists)
        return pfw_fail(error, PFW_SYSTEM, "%s: %s", paths[0],
                        listing->folders.items[0].files.items[0].failure);
    return PFW_OK;
}

pfw_status pfw_listing_open(pfw_listing *listing, const char *const *paths, size_t path_count,
                            pfw_error *error)
{
    const char *path;

    if (path_count)
        return add_paths(listing, paths, path_count, error);

    path = getenv("PFW_RUN");
    if (path && path[0]) {
        pfw_status status = add_paths(listing, &path, 1, error);

        return status == PFW_SYSTEM ? pfw_fail(error, status, "PFW_RUN=%s", error->message)
                                    : status;
    }
    PFW_TRY(pfw_listing_default(&listing->storage, &path, error));
    return add_paths(listing, &path, 1, error);
}

pfw_status pfw_listing_walk_folders(pfw_listing *listing, const pfw_run_options *options,
                                    pfw_error *error)
{
    for (size_t at = 0; at < listing->folders.count; at++) {
        if (listing->folders.items[at].is_whole)
            PFW_TRY(pfw_listing_walk(listing, &listing->folders.items[at], options, error));
    }
    return PFW_OK;
}

pfw_status pfw_listing_finish(pfw_listing *listing, const pfw_run_options *options,
                              const pfw_twin_cache *cache, pfw_error *error)
{
    const pfw_trace_folder *folders = listing->folders.items;
    size_t file_count = 0;

    for (size_t at = 0; at < listing->folders.count; at++)
        file_count += folders[at].files.count;
    for (size_t at = 0; at < listing->folders.count; at++) {
        if (folders[at].files.count || folders[at].converted)
            continue;
        if (file_count == 0)
            return pfw_fail(error, PFW_BAD_INPUT, NO_TRACES, folders[at].path);
        /* Beside other traces an empty folder costs the answer nothing. */
        pfw_notice(options, NO_TRACES, folders[at].path);
    }
    return pfw_listing_deduplicate(listing, options, cache, error);
}

static void trim(pfw_trace_folder *folder)
{
    pfw_listed_file *files = folder->files.items;
    size_t count = 0;

    for (size_t at = 0; at < folder->files.count; at++) {
        if (files[at].failure || files[at].is_repeat)
            files[count++] = files[at];
    }
    folder->files.count = count;

    pfw_listed_file *smaller = files ? reallocarray(files, count + 1, sizeof *files) : NULL;
    if (smaller) {
        folder->files.items = smaller;
        folder->files.capacity = count + 1;
    }
}

void pfw_listing_trim(pfw_listing *listing)
{
    for (size_t at = 0; at < listing->folders.count; at++)
        trim(&listing->folders.items[at]);
}

void pfw_listing_close(pfw_listing *listing)
{
    for (size_t at = 0; at < listing->folders.count; at++)
        free(listing->folders.items[at].files.items);
    free(listing->folders.items);
    for (size_t at = 0; at < listing->children.count; at++)
        pfw_child_process_close(&listing->children.items[at]);
    free(listing->children.items);
    pfw_arena_free(&listing->storage);
    *listing = (pfw_listing){0};
}
