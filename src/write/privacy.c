#include "write/privacy.h"

#include <unistd.h>

#include "base/error.h"
#include "model/claims.h"

void pfw_privacy_inherit(pfw_readers *readers, const char *input)
{
    struct stat status;

    if (readers->scope == PFW_NOBODY || stat(input, &status) != 0)
        return;
    /* With an access list, the group's bits are only its mask. */
    if (!(status.st_mode & S_IROTH) && pfw_has_access_list(input))
        status.st_mode &= S_IRWXU;
    pfw_readers_narrow(readers, status.st_mode, status.st_gid);
}

static pfw_status inherit_from_trace(void *readers, const char *trace, pfw_error *error)
{
    (void)error;
    pfw_privacy_inherit(readers, trace);
    return PFW_OK;
}

pfw_status pfw_privacy_of_run(const pfw_run *run, pfw_readers *readers, pfw_error *error)
{
    *readers = PFW_PUBLIC;
    return pfw_run_visit_traces(run, inherit_from_trace, readers, error);
}

pfw_status pfw_privacy_open_file(pfw_readers readers, const char *path, pfw_output_file **file,
                                 pfw_error *error)
{
    struct stat old;
    bool admits_group = readers.scope == PFW_ONE_GROUP &&
                        (stat(path, &old) != 0 || (S_ISREG(old.st_mode) && old.st_mode & S_IRGRP));

    PFW_TRY(pfw_output_file_open_limited(
        path, readers.scope == PFW_EVERYONE ? ACCESSPERMS : S_IRWXU, file, error));
    if (admits_group)
        pfw_readers_admit(readers, pfw_output_file_descriptor(*file));
    return PFW_OK;
}

int pfw_privacy_make_folder(pfw_readers readers, const char *path)
{
    if (readers.scope != PFW_ONE_GROUP)
        return mkdir(path, readers.scope == PFW_EVERYONE ? ACCESSPERMS : S_IRWXU);
    if (mkdir(path, S_IRWXU | S_IRGRP | S_IXGRP) != 0)
        return -1;
    return chown(path, (uid_t)-1, readers.group) == 0 ? 0 : chmod(path, S_IRWXU);
}
