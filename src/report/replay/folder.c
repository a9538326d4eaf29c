#include "report/replay/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/output_mark.h"
#include "write/file_set.h"

enum {
    WRITE_BYTES = 1 << 20
};

struct pfw_replay_folder {
    const char *path;
    bool is_new;
    pfw_readers readers;
    pfw_file_set *files;
    pfw_output_file *current;
    pfw_buffer text;
    pfw_buffer joined;
};

/* Valid until the next call. NULL if memory is short. */
static const char *path_of(pfw_replay_folder *folder, const char *name)
{
    folder->joined.length = 0;
    pfw_buffer_format(&folder->joined, "%s%s%s", folder->path, *basename(folder->path) ? "/" : "",
                      name);
    return pfw_buffer_string(&folder->joined);
}

static int has_replay_name(const struct dirent *entry)
{
    static const char names[] =
        "@(" PFW_REPLAY_JOB "|" PFW_REPLAY_FILES "|" PFW_REPLAY_LINK "|process-+([0-9]).iolog)";

    return fnmatch(names, entry->d_name, FNM_EXTMATCH) == 0;
}

static pfw_status remove_if_own(pfw_replay_folder *folder, const char *name, pfw_error *error)
{
    const char *path = path_of(folder, name);
    struct stat old;

    if (!path)
        return pfw_fail_memory(error);
    if (lstat(path, &old) != 0)
        return pfw_fail_errno(error, "cannot replace %s", path);
    /* A link can bear no mark, so its name has to do. */
    if (strcmp(name, PFW_REPLAY_LINK) == 0
            ? S_ISLNK(old.st_mode)
            : S_ISREG(old.st_mode) && pfw_output_mark_of(path) == PFW_MARK_VALID)
        return pfw_file_set_remove(folder->files, path, error);
    return pfw_fail(error, PFW_USAGE,
                    "pfw did not write %s, or it has changed since; move it away, or choose "
                    "another folder",
                    path);
}

/* The names are sorted, so the old job goes before its iologs. */
static pfw_status remove_old_replay(pfw_replay_folder *folder, pfw_error *error)
{
    struct dirent **entries;
    int count = scandir(folder->path, &entries, has_replay_name, alphasort);
    pfw_status status = PFW_OK;

    if (count < 0)
        return pfw_fail_errno(error, "cannot write into %s", folder->path);
    for (int at = 0; at < count; at++) {
        if (status == PFW_OK)
            status = remove_if_own(folder, entries[at]->d_name, error);
        free(entries[at]);
    }
    free((void *)entries);
    return status;
}

pfw_status pfw_replay_folder_open(const char *path, const pfw_run *run, pfw_replay_folder **folder,
                                  pfw_error *error)
{
    pfw_replay_folder *opened = *folder = calloc(1, sizeof *opened);

    if (!opened)
        return pfw_fail_memory(error);
    opened->path = path;
    PFW_TRY(pfw_privacy_of_run(run, &opened->readers, error));
    PFW_TRY(pfw_file_set_open(&opened->files, error));

    opened->is_new = pfw_privacy_make_folder(opened->readers, path) == 0;
    if (!opened->is_new && errno != EEXIST)
        return pfw_fail_errno(error, "cannot make the folder %s", path);
    return remove_old_replay(opened, error);
}

void pfw_replay_folder_close(pfw_replay_folder *folder)
{
    if (!folder)
        return;
    pfw_output_file_close(folder->current);
    if (folder->is_new) {
        pfw_file_set_discard(folder->files);
        rmdir(folder->path);
    }
    pfw_file_set_close(folder->files);
    pfw_buffer_free(&folder->text);
    pfw_buffer_free(&folder->joined);
    free(folder);
}

pfw_buffer *pfw_replay_folder_text(pfw_replay_folder *folder)
{
    return &folder->text;
}

static pfw_status write_text(pfw_replay_folder *folder, pfw_error *error)
{
    PFW_TRY(pfw_buffer_status(&folder->text, error));
    PFW_TRY(pfw_output_file_write(folder->current, pfw_buffer_bytes(&folder->text), error));
    folder->text.length = 0;
    return PFW_OK;
}

pfw_status pfw_replay_folder_drain(pfw_replay_folder *folder, pfw_error *error)
{
    return folder->text.length < WRITE_BYTES ? PFW_OK : write_text(folder, error);
}

static pfw_status end_file(pfw_replay_folder *folder, pfw_error *error)
{
    if (!folder->current)
        return PFW_OK;
    PFW_TRY(write_text(folder, error));
    PFW_TRY(pfw_file_set_add(folder->files, folder->current, NULL, error));
    pfw_output_file_close(folder->current);
    folder->current = NULL;
    return PFW_OK;
}

pfw_status pfw_replay_folder_start(pfw_replay_folder *folder, const char *name, pfw_error *error)
{
    const char *path = path_of(folder, name);

    if (!path)
        return pfw_fail_memory(error);
    PFW_TRY(end_file(folder, error));
    return pfw_privacy_open_file(folder->readers, path, &folder->current, error);
}

pfw_status pfw_replay_folder_link(pfw_replay_folder *folder, const char *target, pfw_error *error)
{
    pfw_buffer hidden = {0};
    const char *path = path_of(folder, PFW_REPLAY_LINK);
    const char *staged = path ? pfw_output_hidden_path(&hidden, path) : NULL;
    pfw_status status =
        staged ? pfw_file_set_move(folder->files, staged, path, error) : pfw_fail_memory(error);

    if (status == PFW_OK && symlink(target, staged) != 0)
        status = pfw_fail_errno(error, "cannot make the link %s", path);
    pfw_buffer_free(&hidden);
    return status;
}

pfw_status pfw_replay_folder_commit(pfw_replay_folder *folder, pfw_error *error)
{
    PFW_TRY(end_file(folder, error));
    PFW_TRY(pfw_file_set_commit(folder->files, error));
    folder->is_new = false;
    return PFW_OK;
}
