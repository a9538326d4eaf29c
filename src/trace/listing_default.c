/* The run that is meant when neither a path nor PFW_RUN names one. */
#include <dirent.h>

#include "base/buffer.h"
#include "base/output_mark.h"
#include "trace/foreign.h"
#include "trace/listing_parts.h"

enum {
    MAX_CANDIDATES_SHOWN = 12
};

typedef PFW_ARRAY(const char *) folder_names;

static bool holds(const char *folder, const char *name)
{
    struct stat status;

    return stat(pfw_path_join(folder, name).text, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Having opened one profile does not make a run of the folder that it lies in. */
static bool holds_index(const char *folder)
{
    return holds(folder, PFW_INDEX_FOLDER) &&
           !holds(folder, PFW_INDEX_FOLDER "/" PFW_CONVERTED_FOLDER);
}

static bool has_entry(const char *folder, bool (*passes)(const char *, const struct dirent *))
{
    DIR *entries = opendir(folder);
    bool found = false;

    if (!entries)
        return false;
    for (const struct dirent *entry = readdir(entries); entry && !found; entry = readdir(entries))
        found = passes(folder, entry);
    closedir(entries);
    return found;
}

static bool is_foreign(const char *folder, const struct dirent *entry)
{
    return pfw_has_foreign_name(entry->d_name) &&
           pfw_foreign_detect_file(pfw_path_join(folder, entry->d_name).text);
}

static bool is_trace(const char *folder, const struct dirent *entry)
{
    (void)folder;
    return entry->d_type != DT_DIR && pfw_trace_ending(entry->d_name);
}

static bool is_recording(const char *folder, const struct dirent *entry)
{
    return is_trace(folder, entry) &&
           pfw_output_mark_of(pfw_path_join(folder, entry->d_name).text) != PFW_MARK_VALID;
}

bool pfw_folder_holds_traces(const char *folder)
{
    return has_entry(folder, is_trace);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The subfolders that pass a test, in order. */
static pfw_status find_subfolders(bool (*passes)(const char *), pfw_arena *storage,
                                  folder_names *found, pfw_error *error)
{
    DIR *entries = opendir(".");
    bool has_memory = true;

    if (!entries)
        return pfw_fail_errno(error, "cannot look for a run in the current folder");
    for (const struct dirent *entry = readdir(entries); entry && has_memory;
         entry = readdir(entries)) {
        if (entry->d_name[0] == '.' || entry->d_type == DT_REG || !passes(entry->d_name))
            continue;

        const char *name = pfw_arena_copy(storage, pfw_bytes_of(entry->d_name));
        has_memory = name && PFW_PUSH(*found, name);
    }
    closedir(entries);

    if (found->count)
        qsort(found->items, found->count, sizeof *found->items, compare_names);
    return has_memory ? PFW_OK : pfw_fail_memory(error);
}

/* Several names can be one folder, as with a link called latest. */
static bool are_one_folder(const folder_names *folders)
{
    struct stat first;
    struct stat other;

    if (folders->count == 0 || stat(folders->items[0], &first) != 0)
        return false;
    for (size_t at = 1; at < folders->count; at++) {
        if (stat(folders->items[at], &other) != 0 || other.st_dev != first.st_dev ||
            other.st_ino != first.st_ino)
            return false;
    }
    return true;
}

static bool is_candidate(const char *folder)
{
    return holds_index(folder) || pfw_folder_holds_traces(folder);
}

static bool is_run(const char *folder)
{
    return is_candidate(folder) || has_entry(folder, is_foreign);
}

static pfw_status refuse(const folder_names *candidates, pfw_error *error)
{
    pfw_error_format(error, "name a run (a folder of traces, or trace files), or set PFW_RUN. %s",
                     candidates->count ? "Candidates here:"
                                       : "The current folder holds no *.pfw or *.pfw.gz");
    for (size_t at = 0; at < PFW_MIN(candidates->count, MAX_CANDIDATES_SHOWN); at++)
        pfw_error_format(error, "%s\n  %s/", error->message, candidates->items[at]);
    if (candidates->count > MAX_CANDIDATES_SHOWN)
        pfw_error_format(error, "%s\n  and %zu more", error->message,
                         candidates->count - MAX_CANDIDATES_SHOWN);
    return PFW_USAGE;
}

pfw_status pfw_listing_default(pfw_arena *storage, const char **path, pfw_error *error)
{
    folder_names found = {0};

    /* Exports beside the run that they were cut from would count its events again. */
    *path = ".";
    if (pfw_folder_holds_traces(".") ? has_entry(".", is_recording) : holds_index("."))
        return PFW_OK;

    pfw_status status = find_subfolders(holds_index, storage, &found, error);
    if (status == PFW_OK && are_one_folder(&found)) {
        *path = found.items[0];
    } else if (status == PFW_OK) {
        found.count = 0;
        status = find_subfolders(is_run, storage, &found, error);
        if (status == PFW_OK && (found.count || !is_run(".")))
            status = refuse(&found, error);
    }
    free(found.items);
    return status;
}
