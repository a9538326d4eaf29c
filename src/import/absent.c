/* What stands in for a format whose library this build lacks. */
#include "import/formats.h"

#define FAIL_WITHOUT(error, path, format, packages)                                                \
    pfw_fail(error, PFW_SYSTEM,                                                                    \
             "%s: is %s, which this build cannot read. Install " packages " and build pfw again",  \
             path, pfw_foreign_name(format))

#ifndef PFW_WITH_BABELTRACE
pfw_status pfw_ctf_group_of(const char *folder, pfw_ctf_group *group, pfw_error *error)
{
    (void)group;
    return FAIL_WITHOUT(error, folder, PFW_FOREIGN_CTF, "libbabeltrace2-dev");
}

pfw_status pfw_ctf_convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    (void)stats;
    return pfw_ctf_group_of(job->input->path, NULL, error);
}
#endif

#ifndef PFW_WITH_TRACECMD
pfw_status pfw_ftrace_convert(const pfw_import_job *job, pfw_import_stats *stats, pfw_error *error)
{
    (void)stats;
    return FAIL_WITHOUT(error, job->input->path, PFW_FOREIGN_FTRACE,
                        "libtracecmd-dev, libtraceevent-dev and libtracefs-dev,");
}
#endif
