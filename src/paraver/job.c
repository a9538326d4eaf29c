#include "paraver/job.h"

#include "paraver/files.h"

static pfw_status protect_trace(pfw_prv_job *job, const char *path, pfw_buffer *name,
                                pfw_error *error)
{
    for (size_t i = 0; i < PFW_PRV_COMPANION_COUNT; i++) {
        if (!pfw_prv_path(name, pfw_prv_stem(path), PFW_PRV_COMPANION_ENDINGS[i]))
            return pfw_fail_memory(error);
        PFW_TRY(pfw_input_set_add(&job->inputs, name->data, error));
    }
    return pfw_input_set_add(&job->inputs, path, error);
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

pfw_status pfw_prv_job_check_output(const pfw_prv_job *job, const char *path,
                                    const char *replacement, pfw_error *error)
{
    if (pfw_input_set_has(&job->inputs, path))
        return pfw_fail(error, PFW_BAD_INPUT, PFW_PRV_IS_INPUT, path);
    if (job->force || !pfw_is_foreign_trace(path))
        return PFW_OK;

    uint64_t hash = pfw_file_hash(path);

    if (hash && hash == pfw_file_hash(replacement))
        return PFW_OK;
    return pfw_fail(error, PFW_BAD_INPUT, PFW_FOREIGN_TRACE_ADVICE, path);
}
