#include "import/formats.h"

#include "base/cancel.h"
#include "base/path.h"

pfw_status pfw_import_convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    static pfw_converter *const converters[] = {
        [PFW_FOREIGN_CHROME] = pfw_chrome_convert,
        [PFW_FOREIGN_CTF] = pfw_ctf_convert,
        [PFW_FOREIGN_FTRACE] = pfw_ftrace_convert,
        [PFW_FOREIGN_PARAVER] = pfw_paraver_convert,
    };
    const char *path = job->input->path;

    pfw_import_progress(job, 0);
    PFW_TRY(pfw_check_cancelled(job->options->run, error));
    if (job->input->lacks_group) /* for the cause */
        PFW_TRY(pfw_ctf_group_of(path, &(pfw_ctf_group){""}, error));

    pfw_status status = converters[job->input->format](job, stats, error);
    pfw_remove_tree(job->scratch);
    PFW_TRY(status);

    bool is_empty = stats->events + stats->counters == 0;
    if (stats->skipped && (is_empty || job->options->is_strict))
        return pfw_fail(error, PFW_BAD_INPUT, "%s: %s%s", path,
                        is_empty ? "holds no event that can be read; " : "", stats->first_skip);
    if (stats->is_cut && (is_empty || job->options->is_strict))
        return pfw_fail(error, PFW_BAD_INPUT, "%s: is cut short%s", path,
                        is_empty ? " before its first event" : "");
    return PFW_OK;
}
