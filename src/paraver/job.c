#include "paraver/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "paraver/files.h"

typedef struct {
    uint64_t device;
    uint64_t inode;
} identity;

static bool identify(const char *path, identity *file)
{
    struct stat facts;

    if (stat(path, &facts) != 0)
        return false;
    *file = (identity){facts.st_dev, facts.st_ino};
    return true;
}

pfw_status pfw_prv_job_protect(pfw_prv_job *job, const char *path, pfw_error *error)
{
    identity file;

    if (!path ||
        (identify(path, &file) &&
         pfw_dictionary_add(&job->inputs, (pfw_bytes){(char *)&file, sizeof file}) == PFW_NO_ID))
        return pfw_fail_memory(error);
    return PFW_OK;
}

bool pfw_prv_job_is_input(const pfw_prv_job *job, const char *path)
{
    identity file;

    return identify(path, &file) &&
           pfw_dictionary_find(&job->inputs, (pfw_bytes){(char *)&file, sizeof file}) != PFW_NO_ID;
}

static pfw_status protect_trace(pfw_prv_job *job, const char *path, pfw_buffer *name,
                                pfw_error *error)
{
    PFW_TRY(pfw_prv_job_protect(job, path, error));
    PFW_TRY(pfw_prv_job_protect(job, pfw_prv_path(name, pfw_prv_stem(path), ".pcf"), error));
    return pfw_prv_job_protect(job, pfw_prv_path(name, pfw_prv_stem(path), ".row"), error);
}

pfw_status pfw_prv_job_protect_traces(pfw_prv_job *job, const char *const *paths, size_t count,
                                      pfw_error *error)
{
    pfw_dictionary stems = {0};
    pfw_buffer name = {0};
    pfw_status status = PFW_OK;

    for (size_t i = 0; i < count && status == PFW_OK; i++) {
        uint32_t first = pfw_dictionary_add(&stems, pfw_prv_stem(paths[i]));

        if (first == PFW_NO_ID)
            status = pfw_fail_memory(error);
        else if (first != i)
            status = pfw_fail(error, PFW_USAGE, "%s and %s would have the same outputs; name one",
                              paths[first], paths[i]);
        else
            status = protect_trace(job, paths[i], &name, error);
    }
    pfw_dictionary_free(&stems);
    pfw_buffer_free(&name);
    return status;
}

void pfw_prv_job_notice(const pfw_prv_job *job, const char *format, ...)
{
    char line[PFW_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (job->options->notice)
        job->options->notice(job->options->context, line);
}
