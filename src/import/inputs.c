#include "import/inputs.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/endings.h"
#include "import/files.h"
#include "paraver/files.h"

enum {
    MAX_STEM_BYTES = 200 /* leaves room for a number and the ending */
};

static bool is_named(const char *path, const char *ending)
{
    pfw_bytes name = pfw_path_uncompressed(path);

    return pfw_without_ending(name, ending).length < name.length;
}

/* name is a file's, or a path inside a folder that was named. */
static const char *stem_of(pfw_arena *storage, const char *name)
{
    static const char *const endings[] = {".gz", ".json", ".prv", ".dat"};
    pfw_bytes kept = pfw_bytes_of(name + strspn(name, "./"));

    for (size_t at = 0; at < PFW_COUNT_OF(endings); at++)
        kept = pfw_without_ending(kept, endings[at]);
    kept.length = PFW_MIN(kept.length, MAX_STEM_BYTES);

    char *stem = pfw_arena_copy(storage, kept.length ? kept : PFW_LITERAL("trace"));
    for (char *at = stem; at && *at; at++)
        *at = *at == '/' || *at == '\n' ? '-' : *at;
    return stem;
}

/* The input that a CTF folder belongs to: an earlier one, or else the next. */
static pfw_status place_folder(pfw_import_inputs *inputs, const char *folder, size_t *place,
                               pfw_error *error)
{
    pfw_ctf_group group;

    PFW_TRY(pfw_ctf_group_of(folder, &group, error));
    if (!group.text[0])
        return PFW_OK;

    uint32_t id = pfw_dictionary_add(&inputs->groups, pfw_bytes_of(group.text));
    if (id == PFW_NO_ID ||
        (id == inputs->group_inputs.count && !PFW_PUSH(inputs->group_inputs, *place)))
        return pfw_fail_memory(error);
    *place = inputs->group_inputs.items[id];
    return PFW_OK;
}

/* Adds a file, or a folder with its own files, to the size and the privacy of an input. */
static void measure(pfw_import_input *input, const char *path)
{
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);

    pfw_privacy_inherit(&input->readers, path);
    if (input->format == PFW_FOREIGN_PARAVER)
        pfw_prv_inherit_privacy(&input->readers, path);
    if (!walk)
        return;
    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (entry->fts_level > 0 && entry->fts_info == FTS_D) {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_F) {
            input->bytes += (uint64_t)entry->fts_statp->st_size;
            pfw_privacy_inherit(&input->readers, entry->fts_path);
        }
    }
    fts_close(walk);
}

/* With no name, the input is called after its own file or folder. */
static pfw_status add_input(pfw_import_inputs *inputs, pfw_foreign format, const char *path,
                            const char *name, pfw_error *error)
{
    char source[PATH_MAX];
    size_t known = inputs->sources.keys.count;
    size_t place = inputs->list.count;

    if (!realpath(path, source))
        return pfw_fail_errno(error, "%s", path);

    uint32_t id = pfw_dictionary_add(&inputs->sources, pfw_bytes_of(source));
    if (id == PFW_NO_ID || (id != known && !inputs->keeps_repeats))
        return id == PFW_NO_ID ? pfw_fail_memory(error) : PFW_OK;

    pfw_status status =
        format == PFW_FOREIGN_CTF ? place_folder(inputs, path, &place, error) : PFW_OK;
    if (!inputs->passes_unreadable)
        PFW_TRY(status);

    pfw_import_input found = {.format = format,
                              .lacks_group = status != PFW_OK,
                              .readers = PFW_PUBLIC,
                              .path = pfw_arena_copy(&inputs->storage, pfw_bytes_of(path)),
                              .source = inputs->sources.keys.items[id].data,
                              .stem =
                                  stem_of(&inputs->storage, name ? name : strrchr(source, '/'))};
    if (!found.path || !found.stem ||
        (place == inputs->list.count && !PFW_PUSH(inputs->list, found)))
        return pfw_fail_memory(error);

    pfw_import_input *input = &inputs->list.items[place];
    measure(input, path);
    PFW_TRY(pfw_input_set_add(&inputs->files, path, error));
    return format != PFW_FOREIGN_CTF || PFW_PUSH(input->folders, found.source)
               ? PFW_OK
               : pfw_fail_memory(error);
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* What an entry under a named folder is to be imported as, if anything. */
static pfw_status classify_entry(const FTSENT *entry, pfw_foreign *format, pfw_error *error)
{
    *format = PFW_FOREIGN_NONE;
    if (entry->fts_info == FTS_D && pfw_is_ctf_folder(entry->fts_path))
        *format = PFW_FOREIGN_CTF;

    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
        errno = entry->fts_errno;
        return pfw_fail_errno(error, "%s", entry->fts_path);
    }
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_SL)
        return PFW_OK;
    if (entry->fts_info == FTS_F && access(entry->fts_path, R_OK) != 0)
        return pfw_fail_errno(error, "%s", entry->fts_path);

    pfw_foreign found = pfw_foreign_detect_found(entry->fts_path);
    *format = found == PFW_FOREIGN_CTF ? PFW_FOREIGN_NONE : found;
    return PFW_OK;
}

static pfw_status add_under(pfw_import_inputs *inputs, FTS *walk, const char *folder,
                            pfw_error *error)
{
    bool found_any = false;

    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        const char *name = entry->fts_level ? entry->fts_path + strlen(folder) : NULL;
        pfw_foreign format;

        if (name && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        if (classify_entry(entry, &format, error) != PFW_OK) {
            if (!inputs->passes_unreadable)
                return PFW_SYSTEM;
            if (entry->fts_info == FTS_F && pfw_has_foreign_name(entry->fts_name))
                format = PFW_FOREIGN_CHROME; /* whose reader fails, and says why */
        }
        if (format)
            PFW_TRY(add_input(inputs, format, entry->fts_path, name, error));
        found_any |= format != PFW_FOREIGN_NONE;
    }
    if (errno)
        return pfw_fail_errno(error, "%s", folder);
    return found_any ? PFW_OK
                     : pfw_fail(error, PFW_BAD_INPUT, "%s: holds no " PFW_IMPORT_FORMATS " trace",
                                folder);
}

static pfw_status add_folder(pfw_import_inputs *inputs, const char *folder, pfw_error *error)
{
    char *roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);

    if (!walk)
        return pfw_fail_errno(error, "%s", folder);

    pfw_status status = add_under(inputs, walk, folder, error);
    fts_close(walk);
    return status;
}

static pfw_status add_file(pfw_import_inputs *inputs, const char *path, pfw_error *error)
{
    pfw_foreign format = pfw_foreign_detect_file(path);
    const char *slash = strrchr(path, '/');

    if (format == PFW_FOREIGN_CTF) {
        pfw_path copy;

        (void)snprintf(copy.text, sizeof copy.text, "%s", path);
        const char *folder = dirname(copy.text);
        if (!pfw_is_ctf_folder(folder))
            return pfw_fail(error, PFW_BAD_INPUT,
                            "%s: is part of a CTF trace, but has no readable "
                            "metadata file beside it",
                            path);
        return add_input(inputs, format, folder, NULL, error);
    }
    if (!format && is_named(path, ".pfw"))
        return pfw_fail(error, PFW_BAD_INPUT, "%s: is a DFTracer trace, which needs no import",
                        path);
    if (!format && (is_named(path, ".pcf") || is_named(path, ".row")))
        return pfw_fail(error, PFW_BAD_INPUT,
                        "%s: only labels a Paraver trace; name the .prv beside it", path);

    /* A start that is broken, or very long, hides Chrome JSON. Its reader has the last word. */
    return add_input(inputs, format ? format : PFW_FOREIGN_CHROME, path, slash ? slash : path,
                     error);
}

pfw_status pfw_import_inputs_add(pfw_import_inputs *inputs, const char *path, pfw_error *error)
{
    struct stat status;

    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return pfw_fail_errno(error, "%s", path);
    if (S_ISDIR(status.st_mode))
        return add_folder(inputs, path, error);
    if (!S_ISREG(status.st_mode))
        return pfw_fail(error, PFW_BAD_INPUT, "%s: is not a regular file; save it to one first",
                        path);
    return add_file(inputs, path, error);
}

pfw_readers pfw_import_inputs_readers(const pfw_import_inputs *inputs)
{
    pfw_readers readers = PFW_PUBLIC;

    for (size_t at = 0; at < inputs->list.count; at++) {
        pfw_readers own = inputs->list.items[at].readers;

        if (own.scope != PFW_EVERYONE)
            pfw_readers_narrow(&readers, own.scope == PFW_ONE_GROUP ? S_IRGRP : 0, own.group);
    }
    return readers;
}

void pfw_import_inputs_free(pfw_import_inputs *inputs)
{
    for (size_t at = 0; at < inputs->list.count; at++)
        free((void *)inputs->list.items[at].folders.items);
    free(inputs->list.items);
    free(inputs->group_inputs.items);
    pfw_input_set_free(&inputs->files);
    pfw_dictionary_free(&inputs->sources);
    pfw_dictionary_free(&inputs->groups);
    pfw_arena_free(&inputs->storage);
}
