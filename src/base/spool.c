#include "base/spool.h"

#include <unistd.h>

#include "base/io.h"

#define REMEDY "(TMPDIR names another folder)"

void pfw_spool_free(pfw_spool *spool)
{
    pfw_buffer_free(&spool->tail);
    if (spool->has_file)
        close(spool->descriptor);
    *spool = (pfw_spool){.memory_limit = spool->memory_limit};
}

pfw_status pfw_spool_append(pfw_spool *spool, pfw_bytes bytes, pfw_error *error)
{
    if (spool->tail.length + bytes.length <= spool->memory_limit) {
        pfw_buffer_add(&spool->tail, bytes);
        return pfw_buffer_status(&spool->tail, error);
    }

    if (!spool->has_file)
        spool->descriptor = pfw_scratch_file(pfw_temporary_folder());
    spool->has_file = spool->descriptor >= 0;
    if (!spool->has_file || !pfw_write_all(spool->descriptor, pfw_buffer_bytes(&spool->tail)) ||
        !pfw_write_all(spool->descriptor, bytes))
        return pfw_fail_errno(error, "cannot write a temporary file in %s " REMEDY,
                              pfw_temporary_folder());
    spool->file_bytes += spool->tail.length + bytes.length;
    spool->tail.length = 0;
    return PFW_OK;
}

pfw_status pfw_spool_read(const pfw_spool *spool, uint64_t offset, void *into, size_t length,
                          pfw_error *error)
{
    size_t filed = offset < spool->file_bytes ? PFW_MIN(length, spool->file_bytes - offset) : 0;

    if (filed && pfw_read_at(spool->descriptor, into, filed, offset) != (ssize_t)filed)
        return pfw_fail_errno(error, "cannot read a temporary file in %s", pfw_temporary_folder());
    if (filed < length)
        memcpy((char *)into + filed, spool->tail.data + (offset + filed - spool->file_bytes),
               length - filed);
    return PFW_OK;
}

pfw_status pfw_spool_view(const pfw_spool *spool, uint64_t offset, size_t length, pfw_buffer *room,
                          pfw_bytes *bytes, pfw_error *error)
{
    if (offset >= spool->file_bytes) {
        *bytes = (pfw_bytes){spool->tail.data + (offset - spool->file_bytes), length};
        return PFW_OK;
    }

    room->length = 0;
    char *into = pfw_buffer_room(room, length);
    *bytes = (pfw_bytes){into, length};
    return into ? pfw_spool_read(spool, offset, into, length, error) : pfw_fail_memory(error);
}
