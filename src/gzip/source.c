#include "gzip/source.h"

#include <errno.h>

#include "base/hash.h"
#include "base/io.h"

enum {
    MOST_KEPT_BYTES = 1 << 20,
};

void pfw_source_reset(pfw_source *source, int descriptor, const char *path, uint64_t size)
{
    pfw_buffer held = {.data = source->held.data, .capacity = source->held.capacity};

    *source = (pfw_source){.descriptor = descriptor, .path = path, .size = size, .held = held};
}

void pfw_source_fail(pfw_source *source, pfw_status failure)
{
    if (source->failure != PFW_OK)
        return;
    source->failure = failure;
    source->failure_errno = errno;
}

pfw_status pfw_source_status(const pfw_source *source, pfw_error *error)
{
    switch (source->failure) {
    case PFW_OK:
        return PFW_OK;
    case PFW_SYSTEM:
        errno = source->failure_errno;
        return pfw_fail_errno(error, "%s: cannot read", source->path);
    case PFW_CHANGED:
        return pfw_fail(error, PFW_CHANGED, "%s: changed while it was being read", source->path);
    default:
        return pfw_fail_memory(error);
    }
}

bool pfw_source_copy(pfw_source *source, uint64_t offset, size_t length, char *into)
{
    ssize_t got = pfw_read_at(source->descriptor, into, length, offset);

    if (got != (ssize_t)length)
        pfw_source_fail(source, got < 0 ? PFW_SYSTEM : PFW_CHANGED);
    return source->failure == PFW_OK;
}

/* Drops what is held before offset, but for the bytes to keep. */
static void slide(pfw_source *source, uint64_t offset)
{
    pfw_buffer *held = &source->held;
    uint64_t first = PFW_MAX(PFW_MIN(source->keep, offset), source->held_offset);

    if (offset < source->held_offset || offset > source->held_offset + held->length) {
        source->held_offset = source->pages ? offset - offset % PFW_PAGE_BYTES : offset;
        held->length = 0;
        return;
    }
    if (offset - first > MOST_KEPT_BYTES)
        first = offset;

    size_t dropped = first - source->held_offset;
    held->length -= dropped;
    source->held_offset = first;
    if (dropped)
        memmove(held->data, held->data + dropped, held->length);
}

static void refill(pfw_source *source, uint64_t offset, size_t least)
{
    slide(source, offset);

    uint64_t end = source->held_offset + source->held.length;
    uint64_t page_count = (offset + least - end + PFW_PAGE_BYTES - 1) / PFW_PAGE_BYTES;
    size_t length = PFW_MIN(source->size - end, page_count * PFW_PAGE_BYTES);
    char *room = pfw_buffer_room(&source->held, length);

    if (!room)
        pfw_source_fail(source, PFW_NO_MEMORY);
    if (!room || !pfw_source_copy(source, end, length, room))
        return;
    if (source->pages && !pfw_page_hashes_check(source->pages, end, (pfw_bytes){room, length}))
        pfw_source_fail(source, PFW_CHANGED);
    source->held.length += length;
}

pfw_bytes pfw_source_view(pfw_source *source, uint64_t offset, size_t least)
{
    if (offset >= source->size || source->failure != PFW_OK)
        return PFW_LITERAL("");

    uint64_t wanted_end = offset + PFW_MIN(least, source->size - offset);
    if (offset < source->held_offset || wanted_end > source->held_offset + source->held.length)
        refill(source, offset, PFW_MAX(wanted_end - offset, 1U));
    if (source->failure != PFW_OK)
        return PFW_LITERAL("");
    return pfw_bytes_after(pfw_buffer_bytes(&source->held), offset - source->held_offset);
}

uint64_t pfw_source_skip_zeros(pfw_source *source, uint64_t offset)
{
    for (;;) {
        pfw_bytes bytes = pfw_source_view(source, offset, 1);
        size_t zeros = 0;

        while (zeros + sizeof(uint64_t) <= bytes.length && pfw_load_u64(bytes.data + zeros) == 0)
            zeros += sizeof(uint64_t);
        while (zeros < bytes.length && bytes.data[zeros] == 0)
            zeros++;
        offset += zeros;
        if (zeros < bytes.length || bytes.length == 0)
            return offset;
    }
}

void pfw_range_hash_restart(pfw_range_hash *range, uint64_t start)
{
    pfw_hasher_finish(range->hasher);
    range->start = range->end = start;
}

uint64_t pfw_range_hash_extend(pfw_range_hash *range, pfw_source *source, uint64_t end)
{
    while (range->end < end) {
        pfw_bytes bytes = pfw_source_view(source, range->end, 1);

        if (bytes.length == 0)
            break;
        bytes.length = PFW_MIN(bytes.length, end - range->end);
        pfw_hasher_add(range->hasher, bytes);
        range->end += bytes.length;
    }
    return pfw_hasher_peek(range->hasher);
}
