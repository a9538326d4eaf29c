#include "store/segment_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"

enum {
    WRITE_BYTES = 256 << 10 /* small extents are gathered into writes of this size */
};

void pfw_segment_writer_stop(pfw_segment_writer *writer)
{
    pfw_buffer_free(&writer->pending);
    writer->segment = NULL;
}

static pfw_status spill(pfw_segment *segment, pfw_bytes bytes, pfw_error *error)
{
    const char *folder = pfw_temporary_folder();

    if (segment->descriptor < 0)
        segment->descriptor = pfw_scratch_file(folder);
    if (segment->descriptor < 0 || !pfw_write_all(segment->descriptor, bytes))
        return pfw_fail_errno(error, "cannot write a temporary file in %s (set TMPDIR)", folder);
    return PFW_OK;
}

static pfw_status put_in_scratch(pfw_segment_writer *writer, pfw_bytes bytes, pfw_error *error)
{
    pfw_segment *segment = writer->segment;
    /* A run of many folders gives each little memory, and must not take a descriptor for each. */
    bool is_small = segment->memory_bytes + bytes.length < WRITE_BYTES;

    if (segment->descriptor >= 0 || (bytes.length > *writer->memory_left && !is_small))
        return spill(segment, bytes, error);

    char *memory = realloc(segment->memory, segment->memory_bytes + bytes.length);
    if (!memory)
        return pfw_fail_memory(error);
    memcpy(memory + segment->memory_bytes, bytes.data, bytes.length);
    segment->memory = memory;
    segment->memory_bytes += bytes.length;
    *writer->memory_left -= PFW_MIN(*writer->memory_left, bytes.length);
    return PFW_OK;
}

static pfw_status put(pfw_segment_writer *writer, pfw_bytes bytes, pfw_error *error)
{
    const pfw_segment *segment = writer->segment;

    if (!bytes.length)
        return PFW_OK;
    if (!segment->folder_path)
        return put_in_scratch(writer, bytes, error);
    return pfw_write_all(segment->descriptor, bytes) ? PFW_OK : pfw_fail_write(error, segment);
}

static pfw_status flush(pfw_segment_writer *writer, pfw_error *error)
{
    pfw_bytes pending = pfw_buffer_bytes(&writer->pending);

    writer->pending.length = 0;
    return put(writer, pending, error);
}

pfw_status pfw_segment_writer_add(pfw_segment_writer *writer, pfw_bytes bytes, pfw_error *error)
{
    writer->segment->label.bytes += bytes.length;
    if (writer->pending.length + bytes.length > WRITE_BYTES)
        PFW_TRY(flush(writer, error));
    if (bytes.length > WRITE_BYTES)
        return put(writer, bytes, error);
    pfw_buffer_add(&writer->pending, bytes);
    return pfw_buffer_status(&writer->pending, error);
}

pfw_status pfw_segment_writer_finish(pfw_segment_writer *writer, pfw_error *error)
{
    const pfw_segment *segment = writer->segment;

    PFW_TRY(flush(writer, error));
    /* A network file system may report a full disk only when a descriptor is closed. Nothing is
     * synced: what a crash loses fails its checksum, and is indexed again. */
    if (segment->folder_path && close(fcntl(segment->descriptor, F_DUPFD_CLOEXEC, 0)) != 0)
        return pfw_fail_write(error, segment);
    return PFW_OK;
}
