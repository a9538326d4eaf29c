#include "paraver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/endings.h"
#include "base/io.h"

const char *const PFW_PRV_COMPANION_ENDINGS[PFW_PRV_COMPANION_COUNT] = {".pcf", ".row"};

pfw_bytes pfw_prv_stem(const char *path)
{
    return pfw_without_ending(pfw_path_uncompressed(path), ".prv");
}

pfw_bytes pfw_prv_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return pfw_prv_stem(slash ? slash + 1 : path);
}

const char *pfw_prv_path(pfw_buffer *path, pfw_bytes stem, const char *ending)
{
    path->length = 0;
    pfw_buffer_add(path, stem);
    pfw_buffer_add_text(path, ending);
    return pfw_buffer_string(path);
}

void pfw_prv_inherit_privacy(pfw_readers *readers, const char *path)
{
    pfw_bytes stem = pfw_prv_stem(path);
    char companion[PATH_MAX];

    pfw_privacy_inherit(readers, path);
    for (size_t i = 0; i < PFW_PRV_COMPANION_COUNT; i++) {
        (void)snprintf(companion, sizeof companion, "%.*s%s", (int)stem.length, stem.data,
                       PFW_PRV_COMPANION_ENDINGS[i]);
        pfw_privacy_inherit(readers, companion);
    }
}

pfw_status pfw_prv_file_open(const char *path, int *descriptor, uint64_t *size, pfw_error *error)
{
    struct stat facts;
    pfw_status status = PFW_OK;

    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*descriptor < 0)
        return pfw_fail_errno(error, "%s: cannot open", path);

    if (fstat(*descriptor, &facts) != 0)
        status = pfw_fail_errno(error, "%s: cannot read", path);
    else if (!S_ISREG(facts.st_mode))
        status = pfw_fail(error, PFW_BAD_INPUT, "%s: not a regular file", path);
    else
        *size = (uint64_t)facts.st_size;

    if (status != PFW_OK) {
        close(*descriptor);
        *descriptor = -1;
    }
    return status;
}

static pfw_status read_whole(int descriptor, uint64_t size, pfw_prv_companion *companion,
                             pfw_error *error)
{
    const char *path = companion->path.data;

    if (size > PFW_PRV_MAX_COMPANION_BYTES)
        return pfw_fail(error, PFW_BAD_INPUT, "%s: larger than the limit of 1 GiB", path);

    char *text = pfw_buffer_room(&companion->text, size);
    if (!text)
        return pfw_fail_memory(error);

    ssize_t length = pfw_read_at(descriptor, text, size, 0);
    if (length < 0)
        return pfw_fail_errno(error, "%s: cannot read", path);
    memset(text + length, 0, PFW_BUFFER_SLACK);
    companion->text.length = (size_t)length;
    companion->exists = true;
    return PFW_OK;
}

pfw_status pfw_prv_companion_read(pfw_bytes stem, const char *ending, pfw_prv_companion *companion,
                                  pfw_error *error)
{
    int descriptor;
    uint64_t size;

    if (!pfw_prv_path(&companion->path, stem, ending))
        return pfw_fail_memory(error);

    pfw_status status = pfw_prv_file_open(companion->path.data, &descriptor, &size, error);
    if (status != PFW_OK)
        return status == PFW_SYSTEM && errno == ENOENT ? PFW_OK : status;
    status = read_whole(descriptor, size, companion, error);
    close(descriptor);
    return status;
}

void pfw_prv_companion_free(pfw_prv_companion *companion)
{
    pfw_buffer_free(&companion->path);
    pfw_buffer_free(&companion->text);
    companion->exists = false;
}
