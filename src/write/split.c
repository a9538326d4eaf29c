#include "write/split.h"

#include <dirent.h>
#include <stdio.h>

#include "base/buffer.h"
#include "model/claims.h"
#include "write/file_set.h"
#include "write/format.h"

enum {
    /* A longer number is a part's only if the folder has that many files: it may be a date. */
    HIGHEST_PADDED_NUMBER = 99999,
    SENTINEL_NUMBER = 0,
};

struct pfw_split {
    const pfw_output *output;
    size_t folder_length; /* of the start of the output's path */
    size_t stem_length;
    pfw_input_set inputs;
    pfw_readers readers;
    pfw_file_set *files;
    size_t part_count;
    pfw_buffer path;
};

/* Valid until the next call. NULL if memory is short. */
static const char *path_of(pfw_split *split, size_t number)
{
    const char *path = split->output->path;

    split->path.length = 0;
    pfw_buffer_add(&split->path, (pfw_bytes){path, split->stem_length});
    if (number == SENTINEL_NUMBER)
        pfw_buffer_add_text(&split->path, "-unfinished");
    else
        pfw_buffer_format(&split->path, "-%05zu", number);
    pfw_buffer_add_text(&split->path, path + split->stem_length);
    return pfw_buffer_string(&split->path);
}

/* The number of the part that has this name in the folder, or 0. */
static size_t number_of(pfw_split *split, const char *name)
{
    size_t digits_at = split->stem_length - split->folder_length + 1;
    size_t number = strlen(name) > digits_at ? strtoul(name + digits_at, NULL, 10) : 0;
    const char *path = number ? path_of(split, number) : NULL;

    return path && strcmp(path + split->folder_length, name) == 0 ? number : 0;
}

/* With removes, an old part past the new ones goes, since it would pass for one of them. */
static pfw_status check_existing_part(pfw_split *split, size_t number, bool removes,
                                      pfw_error *error)
{
    const char *path = path_of(split, number);
    struct stat status;

    if (!path)
        return pfw_fail_memory(error);
    if (lstat(path, &status) != 0)
        return PFW_OK;
    if (pfw_input_set_has(&split->inputs, path))
        return pfw_fail(error, PFW_USAGE, PFW_CLAIMED_PATH, path);

    bool is_own = S_ISREG(status.st_mode) && pfw_is_own_output(path);

    if (!is_own && (!split->output->force || number == SENTINEL_NUMBER))
        return pfw_fail(error, PFW_USAGE,
                        "%s has a name of this series, but pfw did not write it, or it has changed "
                        "since; choose another name%s",
                        path, number == SENTINEL_NUMBER ? "" : ", or give --force");
    if (is_own && removes && number > split->part_count)
        return pfw_file_set_remove(split->files, path, error);
    return PFW_OK;
}

static pfw_status check_existing_parts(pfw_split *split, bool removes, pfw_error *error)
{
    char folder[PATH_MAX];
    struct dirent **entries;

    (void)snprintf(folder, sizeof folder, "%.*s.", (int)split->folder_length, split->output->path);

    int count = scandir(folder, &entries, NULL, NULL);

    if (count < 0)
        return pfw_fail_errno(error, "cannot write %s", split->output->path);

    pfw_status status = check_existing_part(split, SENTINEL_NUMBER, false, error);

    for (int at = 0; at < count; at++) {
        size_t number = status == PFW_OK ? number_of(split, entries[at]->d_name) : 0;

        if (number && number <= (size_t)PFW_MAX(count, HIGHEST_PADDED_NUMBER))
            status = check_existing_part(split, number, removes, error);
        free(entries[at]);
    }
    free((void *)entries);
    return status == PFW_OK ? pfw_buffer_status(&split->path, error) : status;
}

pfw_status pfw_split_open(const pfw_output *output, const pfw_run *run, pfw_split **split,
                          pfw_error *error)
{
    pfw_split *opened = *split = calloc(1, sizeof *opened);

    if (!opened)
        return pfw_fail_memory(error);
    opened->output = output;
    opened->folder_length = (size_t)(basename(output->path) - output->path);
    opened->stem_length = strlen(output->path) - pfw_format_ending_length(output->path);

    const char *first = path_of(opened, 1);

    if (!first)
        return pfw_fail_memory(error);
    if (pfw_output_is_dftracer(output) && pfw_run_would_find(run, first))
        return pfw_fail(error, PFW_USAGE, PFW_CLAIMED_PATH, first);

    PFW_TRY(pfw_run_list_inputs(run, &opened->inputs, error));
    PFW_TRY(pfw_privacy_of_run(run, &opened->readers, error));
    PFW_TRY(check_existing_parts(opened, false, error));
    return pfw_file_set_open(&opened->files, error);
}

void pfw_split_close(pfw_split *split)
{
    if (!split)
        return;
    pfw_file_set_close(split->files);
    pfw_input_set_free(&split->inputs);
    pfw_buffer_free(&split->path);
    free(split);
}

pfw_status pfw_split_open_part(pfw_split *split, pfw_output_file **part, pfw_error *error)
{
    const char *path = path_of(split, split->part_count + 1);

    if (!path)
        return pfw_fail_memory(error);
    return pfw_privacy_open_file(split->readers, path, part, error);
}

pfw_status pfw_split_add_part(pfw_split *split, pfw_output_file *part, pfw_error *error)
{
    split->part_count++;
    return pfw_file_set_add(split->files, part, NULL, error);
}

pfw_status pfw_split_commit(pfw_split *split, pfw_error *error)
{
    /* The start of Chrome JSON makes an import of the folder take the sentinel, and fail. */
    const char *head = split->output->format == PFW_FORMAT_CHROME ? "{\"traceEvents\":[\n" : "";

    PFW_TRY(check_existing_parts(split, true, error));

    const char *sentinel = path_of(split, SENTINEL_NUMBER);

    if (!sentinel)
        return pfw_fail_memory(error);
    PFW_TRY(pfw_file_set_sentinel(split->files, sentinel, head, error));
    return pfw_file_set_commit(split->files, error);
}
