#include "model/claims.h"

#include <libgen.h>
#include <limits.h>
#include <unistd.h>

#include "model/run.h"

pfw_status pfw_run_visit_traces(const pfw_run *run, pfw_trace_visitor *visit, void *context,
                                pfw_error *error)
{
    pfw_buffer buffer = {0};
    pfw_status status = pfw_run_load_all(run, error);

    for (size_t trace = 0; status == PFW_OK && trace < run->index.traces.count; trace++) {
        const char *path = pfw_run_trace_path(run, trace, &buffer);

        status = path ? visit(context, path, error) : pfw_fail_memory(error);
    }
    pfw_buffer_free(&buffer);
    return status;
}

static pfw_status add_input(void *inputs, const char *path, pfw_error *error)
{
    return pfw_input_set_add(inputs, path, error);
}

pfw_status pfw_run_list_inputs(const pfw_run *run, pfw_input_set *inputs, pfw_error *error)
{
    for (size_t at = 0; at < run->index.listing.folders.count; at++) {
        const pfw_trace_folder *folder = &run->index.listing.folders.items[at];

        for (size_t file = 0; file < folder->files.count; file++) {
            const pfw_listed_file *listed = &folder->files.items[file];

            PFW_TRY(pfw_input_set_add_identity(
                inputs, (pfw_identity){listed->device, listed->stamp.inode}, error));
        }
    }
    /* The listing keeps only the files that are not read. */
    return pfw_run_visit_traces(run, add_input, inputs, error);
}

/* Whether a search of the folder would come to the one at the real path inner. */
static bool search_reaches(const char *folder, const char *inner)
{
    char outer[PATH_MAX];

    if (!realpath(folder, outer))
        return false;

    size_t length = strcmp(outer, "/") == 0 ? 0 : strlen(outer);
    return strncmp(outer, inner, length) == 0 && (inner[length] == '\0' || inner[length] == '/') &&
           !strstr(inner + length, "/.");
}

static bool is_inside(const pfw_run *run, const char *path)
{
    char copy[PATH_MAX];
    char parent[PATH_MAX];

    if (!memccpy(copy, path, '\0', sizeof copy) || !realpath(dirname(copy), parent))
        return false;
    for (size_t at = 0; at < run->index.listing.folders.count; at++) {
        const pfw_trace_folder *folder = &run->index.listing.folders.items[at];

        if (folder->is_whole && search_reaches(folder->path, parent))
            return true;
    }
    return false;
}

bool pfw_run_would_find(const pfw_run *run, const char *path)
{
    char target[PATH_MAX];

    return is_inside(run, path) || (realpath(path, target) && is_inside(run, target));
}

static pfw_status refuse_input(const pfw_run *run, const char *path, pfw_error *error)
{
    pfw_input_set inputs = {0};
    pfw_status status = pfw_run_list_inputs(run, &inputs, error);

    if (status == PFW_OK && pfw_input_set_has(&inputs, path))
        status = pfw_fail(error, PFW_USAGE, PFW_CLAIMED_PATH, path);
    pfw_input_set_free(&inputs);
    return status;
}

pfw_status pfw_run_check_output(const pfw_run *run, const char *path, bool force, pfw_error *error)
{
    if (run && access(path, F_OK) == 0)
        PFW_TRY(refuse_input(run, path, error));
    if (!force && pfw_is_foreign_trace(path))
        return pfw_fail(error, PFW_USAGE, PFW_FOREIGN_TRACE_ADVICE, path);
    return PFW_OK;
}
