#include "paraver/links.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paraver/files.h"
#include "paraver/writer.h"

/* A hard link outlives a move of either name, but not every pair of folders can share one. */
static pfw_status link_file(const pfw_prv_job *job, const char *output, const char *name,
                            pfw_error *error)
{
    struct stat made;
    struct stat present;

    if (stat(output, &made) != 0)
        return errno == ENOENT ? PFW_OK : pfw_fail_errno(error, "%s: cannot read", output);
    if (stat(name, &present) == 0 && present.st_dev == made.st_dev && present.st_ino == made.st_ino)
        return PFW_OK;
    PFW_TRY(pfw_prv_job_check_output(job, name, output, error));

    if ((unlink(name) != 0 && errno != ENOENT) ||
        (link(output, name) != 0 && symlink(output, name) != 0))
        pfw_notice(job->options, "warning: %s is written, but not its link %s: %s", output, name,
                   strerror(errno));
    return PFW_OK;
}

pfw_status pfw_prv_link_outputs(const pfw_prv_job *job, const char *path, const char *suffix,
                                pfw_error *error)
{
    const char *const endings[] = {".pcf", ".row", pfw_prv_output_ending(job, path)};
    pfw_buffer output = {0};
    pfw_buffer name = {0};
    pfw_status status = PFW_OK;

    for (size_t i = 0; i < PFW_COUNT_OF(endings) && status == PFW_OK; i++) {
        output.length = name.length = 0;
        pfw_prv_output_stem(&output, job, path);
        pfw_buffer_add_text(&output, endings[i]);
        pfw_buffer_add(&name, pfw_prv_name(path));
        pfw_buffer_format(&name, ".%s%s", suffix, endings[i]);
        status = pfw_buffer_string(&output) && pfw_buffer_string(&name)
                     ? link_file(job, output.data, name.data, error)
                     : pfw_fail_memory(error);
    }
    pfw_buffer_free(&output);
    pfw_buffer_free(&name);
    return status;
}
