/* Reading a segment. pread gives an error where a map would give SIGBUS, and does not grow the
 * resident set. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/io.h"
#include "store/segment_file.h"

#define SCRATCH_PATH "the scratch index"

enum {
    PLENTY_OF_DESCRIPTORS = 16, /* below this, no need to ask for the limit */
};

pfw_segment *pfw_segment_new(const char *folder_path, const pfw_file_name *name)
{
    size_t size = folder_path ? strlen(folder_path) + 1 + sizeof *name : sizeof SCRATCH_PATH;
    pfw_segment *segment = calloc(1, sizeof *segment + size);

    if (!segment)
        return NULL;
    segment->descriptor = -1;
    segment->folder_path = folder_path;
    segment->label.name = *name;
    if (folder_path)
        snprintf(segment->path, size, "%s/%s", folder_path, name->text);
    else
        memcpy(segment->path, SCRATCH_PATH, size);
    return segment;
}

void pfw_segment_close(pfw_segment *segment)
{
    if (!segment)
        return;
    if (segment->descriptor >= 0)
        close(segment->descriptor);
    free(segment->memory);
    free(segment);
}

uint64_t pfw_segment_length(const pfw_segment *segment)
{
    return segment->label.bytes;
}

uint64_t pfw_segment_file_bytes(const pfw_segment *segment)
{
    return segment->folder_path ? segment->label.bytes : 0;
}

const char *pfw_segment_path(const pfw_segment *segment)
{
    return segment->path;
}

static pfw_status read_file(const pfw_segment *segment, int descriptor, uint64_t offset,
                            size_t length, char *into, pfw_error *error)
{
    ssize_t got = pfw_read_at(descriptor, into, length, offset);

    if (got == (ssize_t)length)
        return PFW_OK;
    return pfw_fail_segment(error, segment, got < 0 ? strerror(errno) : "it is cut short");
}

static pfw_status read_scratch(const pfw_segment *segment, uint64_t position, size_t length,
                               char *into, pfw_error *error)
{
    size_t copied = 0;

    if (position < segment->memory_bytes) {
        copied = PFW_MIN(length, segment->memory_bytes - position);
        memcpy(into, segment->memory + position, copied);
    }
    if (copied == length)
        return PFW_OK;
    return read_file(segment, segment->descriptor, position + copied - segment->memory_bytes,
                     length - copied, into + copied, error);
}

pfw_status pfw_segment_read(const pfw_segment *segment, uint64_t position, size_t length,
                            void *into, pfw_error *error)
{
    if (position > segment->label.bytes || length > segment->label.bytes - position)
        return pfw_fail_segment(error, segment, "a place lies past its end");
    if (!segment->folder_path)
        return read_scratch(segment, position, length, into, error);
    if (segment->descriptor >= 0)
        return read_file(segment, segment->descriptor, position, length, into, error);

    int descriptor = open(segment->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return pfw_fail_segment(error, segment, strerror(errno));

    pfw_status status = read_file(segment, descriptor, position, length, into, error);
    close(descriptor);
    return status;
}

void pfw_segment_spare_descriptor(pfw_segment *segment)
{
    struct rlimit limit;

    if (segment->descriptor < PLENTY_OF_DESCRIPTORS || getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        (rlim_t)segment->descriptor < limit.rlim_cur / 4)
        return;
    close(segment->descriptor);
    segment->descriptor = -1;
}

pfw_status pfw_segment_open(const pfw_folder *folder, const pfw_file_label *label,
                            pfw_segment **segment, pfw_error *error)
{
    pfw_segment *opened = pfw_segment_new(folder->path, &label->name);
    struct stat found;

    *segment = NULL;
    if (!opened)
        return pfw_fail_memory(error);
    opened->label = *label;

    pfw_status status =
        pfw_folder_read(folder, label->name.text, &opened->descriptor, &found, error);
    if (status == PFW_OK && (uint64_t)found.st_size != label->bytes)
        status = pfw_fail_segment(error, opened, "its size has changed");
    if (status == PFW_OK)
        *segment = opened;
    else
        pfw_segment_close(opened);
    return status;
}
