/* The search under one trace folder. One folder is open at a time, and each is read once. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/cancel.h"
#include "base/notice.h"
#include "base/parallel.h"
#include "trace/listing_parts.h"

enum {
    ENTRIES_PER_TASK = 512 /* enough stats to be worth a thread */
};

/* Who can get from the trace folder to a place: everyone, or else perhaps one group. */
typedef struct {
    bool everyone;
    bool one_group;
    gid_t group;
} path_access;

typedef struct {
    const char *name; /* relative to the trace folder, for which it is empty */
    path_access way;  /* to its parent */
    bool is_link;
} subfolder;

typedef struct {
    const char *name; /* relative to the trace folder */
    mode_t type;      /* S_IFDIR and the like, of a link's target; 0 until it is known */
    int cause;        /* errno of a failed stat */
    pfw_listed_file file;
} entry;

typedef struct {
    pfw_listing *listing;
    pfw_trace_folder *folder;
    const pfw_run_options *options;
    int folder_descriptor;
    pfw_dictionary visited;
    PFW_ARRAY(subfolder) waiting;
    PFW_ARRAY(subfolder) links; /* followed last, so that a folder is known by its real name */

    /* Of the folder being read. */
    int descriptor;
    size_t prefix_length;
    PFW_ARRAY(entry) entries;
    pfw_buffer name;
} walk;

static path_access access_through(path_access way, const struct stat *status)
{
    bool lets_group = (status->st_mode & (S_IRGRP | S_IXGRP)) == (S_IRGRP | S_IXGRP);
    bool lets_others = (status->st_mode & (S_IROTH | S_IXOTH)) == (S_IROTH | S_IXOTH);

    if (lets_group && lets_others)
        return way;
    return (path_access){.group = status->st_gid,
                         .one_group =
                             lets_group &&
                             (way.everyone || (way.one_group && way.group == status->st_gid))};
}

static mode_t readers_by(path_access way, const pfw_listed_file *file)
{
    if (way.everyone)
        return file->readers;
    return way.one_group && way.group == file->group ? file->readers & S_IRGRP : 0;
}

static bool is_wanted(const struct dirent *found)
{
    bool may_be_folder =
        found->d_type == DT_DIR || found->d_type == DT_LNK || found->d_type == DT_UNKNOWN;

    /* macOS leaves a ._x.pfw beside each x.pfw that it copies. */
    if (strncmp(found->d_name, "._", 2) == 0)
        return false;
    return (may_be_folder && found->d_name[0] != '.') || pfw_trace_ending(found->d_name);
}

static bool add_entry(walk *state, const char *parent, const struct dirent *found)
{
    state->name.length = 0;
    pfw_buffer_add_text(&state->name, parent);
    pfw_buffer_add_text(&state->name, parent[0] ? "/" : "");
    pfw_buffer_add_text(&state->name, found->d_name);

    const char *name = state->name.failed ? NULL
                                          : pfw_arena_copy(&state->listing->storage,
                                                           pfw_buffer_bytes(&state->name));
    if (!name)
        return false;
    return PFW_PUSH(state->entries,
                    (entry){.name = name, .type = found->d_type == DT_DIR ? S_IFDIR : 0});
}

/* 0, or errno. */
static int read_entries(walk *state, DIR *stream, const char *name)
{
    state->entries.count = 0;
    state->prefix_length = name[0] ? strlen(name) + 1 : 0;
    for (;;) {
        errno = 0;

        const struct dirent *found = readdir(stream);
        if (!found)
            return errno;
        if (is_wanted(found) && !add_entry(state, name, found))
            return ENOMEM;
    }
}

static void examine(const walk *state, entry *item)
{
    const char *name = item->name + state->prefix_length;
    struct stat status;

    if (fstatat(state->descriptor, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        item->cause = errno == ENOENT ? 0 : errno; /* removed just now, so not of the run */
        return;
    }

    bool is_link = S_ISLNK(status.st_mode);
    if (is_link && fstatat(state->descriptor, name, &status, 0) != 0) {
        item->cause = errno;
        return;
    }
    item->type = status.st_mode & S_IFMT;
    item->file = pfw_listed_file_of(&status, is_link);
}

static pfw_status examine_some(void *context, const pfw_task *task, pfw_error *error)
{
    const walk *state = context;
    size_t first = task->item * ENTRIES_PER_TASK;

    PFW_TRY(pfw_check_cancelled(state->options, error));
    for (size_t at = first; at < PFW_MIN(first + ENTRIES_PER_TASK, state->entries.count); at++) {
        if (!state->entries.items[at].type)
            examine(state, &state->entries.items[at]);
    }
    return PFW_OK;
}

static bool is_skipped_folder(const walk *state, const char *name)
{
    struct stat status;

    /* dftracer-utils leaves copies of the events there. */
    return name[0] == '.' ||
           (strcmp(name, "split") == 0 && fstatat(state->descriptor, ".dftindex", &status, 0) == 0);
}

static pfw_status take_entry(walk *state, entry *item, path_access way, bool is_link,
                             pfw_error *error)
{
    bool has_memory = true;

    if (item->type == S_IFDIR) {
        subfolder next = {item->name, item->file.is_link ? (path_access){0} : way,
                          is_link || item->file.is_link};

        if (!is_skipped_folder(state, item->name + state->prefix_length))
            has_memory =
                item->file.is_link ? PFW_PUSH(state->links, next) : PFW_PUSH(state->waiting, next);
    } else if (!pfw_trace_ending(item->name)) {
        return PFW_OK;
    } else if (item->cause) {
        return pfw_listing_add_failure(state->listing, state->folder, item->name,
                                       strerror(item->cause), error);
    } else if (item->type == S_IFREG) {
        item->file.name = item->name;
        item->file.readers = readers_by(way, &item->file);
        item->file.is_link |= is_link;
        has_memory = PFW_PUSH(state->folder->files, item->file);
    } else if (item->type) {
        pfw_notice(state->options, "%s%s is not a regular file, and is left out",
                   state->folder->prefix, item->name);
    }
    return has_memory ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status add_unreadable(walk *state, const char *name, int cause, pfw_error *error)
{
    pfw_error why;

    if (cause == ENOMEM)
        return pfw_fail_memory(error);
    if (cause == ENOENT && name[0])
        return PFW_OK; /* removed just now */

    pfw_error_format(&why, "cannot read this folder: %s", strerror(cause));
    if (!name[0] && state->listing->folders.count == 1)
        return pfw_fail(error, PFW_SYSTEM, "%s: %s", state->folder->path, why.message);
    return pfw_listing_add_failure(state->listing, state->folder, name[0] ? name : ".", why.message,
                                   error);
}

static pfw_status read_folder(walk *state, const subfolder *place, DIR *stream, pfw_error *error)
{
    struct stat status;
    bool is_new;

    if (fstat(state->descriptor, &status) != 0)
        return add_unreadable(state, place->name, errno, error);
    if (!pfw_identity_add(&state->visited, pfw_identity_of(&status), &is_new))
        return pfw_fail_memory(error);
    if (!is_new)
        return PFW_OK;

    int cause = read_entries(state, stream, place->name);
    if (cause)
        PFW_TRY(add_unreadable(state, place->name, cause, error));

    size_t tasks = (state->entries.count + ENTRIES_PER_TASK - 1) / ENTRIES_PER_TASK;
    unsigned threads = tasks > 1 ? pfw_thread_count(state->options->threads) : 1;
    PFW_TRY(pfw_parallel(threads, tasks, examine_some, state, error));

    /* The trace folder guards its index as it guards its traces. */
    path_access way = place->name[0] ? access_through(place->way, &status) : place->way;
    for (size_t at = 0; at < state->entries.count; at++) {
        state->entries.items[at].file.beside = pfw_identity_of(&status);
        PFW_TRY(take_entry(state, &state->entries.items[at], way, place->is_link, error));
    }
    return PFW_OK;
}

static pfw_status visit(walk *state, subfolder place, pfw_error *error)
{
    state->descriptor = openat(state->folder_descriptor, place.name[0] ? place.name : ".",
                               O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (state->descriptor < 0)
        return add_unreadable(state, place.name, errno, error);

    DIR *stream = fdopendir(state->descriptor);
    if (!stream) {
        close(state->descriptor);
        return pfw_fail_memory(error);
    }

    pfw_status status = read_folder(state, &place, stream, error);
    closedir(stream);
    return status;
}

/* A link to a folder above the trace folder is a loop, and must not bring in the runs beside this
 * one. */
static pfw_status exclude_ancestors(walk *state, pfw_error *error)
{
    pfw_buffer path = {0};
    struct stat status;
    bool is_new = true;

    while (is_new) {
        pfw_buffer_add_text(&path, "../");
        if (!pfw_buffer_string(&path) ||
            fstatat(state->folder_descriptor, path.data, &status, 0) != 0)
            break;
        if (!pfw_identity_add(&state->visited, pfw_identity_of(&status), &is_new))
            path.failed = true;
    }

    pfw_status result = pfw_buffer_status(&path, error);
    pfw_buffer_free(&path);
    return result;
}

static int compare_folders(const void *a, const void *b)
{
    return strcmp(((const subfolder *)b)->name, ((const subfolder *)a)->name);
}

static pfw_status visit_all(walk *state, pfw_error *error)
{
    PFW_TRY(visit(state, (subfolder){.name = "", .way.everyone = true}, error));
    for (;;) {
        while (state->waiting.count)
            PFW_TRY(visit(state, state->waiting.items[--state->waiting.count], error));
        if (state->links.count == 0)
            return PFW_OK;

        /* In order of name, so that which of two links wins does not depend on the file system. */
        PFW_TRY(exclude_ancestors(state, error));
        qsort(state->links.items, state->links.count, sizeof(subfolder), compare_folders);
        for (size_t at = 0; at < state->links.count; at++) {
            if (!PFW_PUSH(state->waiting, state->links.items[at]))
                return pfw_fail_memory(error);
        }
        state->links.count = 0;
    }
}

pfw_status pfw_listing_walk(pfw_listing *listing, pfw_trace_folder *folder,
                            const pfw_run_options *options, pfw_error *error)
{
    walk state = {.listing = listing,
                  .folder = folder,
                  .options = options,
                  .folder_descriptor = open(folder->path, O_PATH | O_DIRECTORY | O_CLOEXEC)};

    if (state.folder_descriptor < 0)
        return add_unreadable(&state, "", errno, error);

    pfw_status status = visit_all(&state, error);
    close(state.folder_descriptor);
    pfw_dictionary_free(&state.visited);
    free(state.waiting.items);
    free(state.links.items);
    free(state.entries.items);
    pfw_buffer_free(&state.name);
    return status;
}
