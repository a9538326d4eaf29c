#include "gzip/lookahead.h"

#include "gzip/framing.h"

enum {
    /* Chance bytes break within a few dozen, as they soon refer to text before the first. */
    TRIAL_BYTES = 4096,
    /* Fewer zeros than this are likelier the member's own last bytes than a hole. */
    LEAST_HOLE_BYTES = 4,
};

/* The first magic in the bytes, which may run past their end, less any zeros before it. */
static size_t find_boundary(pfw_bytes bytes)
{
    const char *end = bytes.data + bytes.length;
    const char *at = bytes.data;

    while ((at = memchr(at, PFW_GZIP_MAGIC[0], (size_t)(end - at))) != NULL) {
        if (end - at < 2 || (at[1] == PFW_GZIP_MAGIC[1] &&
                             (end - at < PFW_MAGIC_BYTES || at[2] == PFW_GZIP_MAGIC[2])))
            break;
        at++;
    }
    if (!at)
        at = end;
    while (at > bytes.data && at[-1] == 0)
        at--;
    return (size_t)(at - bytes.data);
}

void pfw_lookahead_start(pfw_lookahead *ahead, uint64_t offset)
{
    ahead->boundary = offset + find_boundary(pfw_source_view(ahead->source, offset, 1));
    ahead->is_stop = false;
}

static pfw_decoded decode_ahead(pfw_lookahead *ahead, const pfw_point *block, uint64_t limit)
{
    pfw_decoded result;
    size_t made;

    pfw_decoder_seek(&ahead->probe, ahead->source, block);
    do
        result = pfw_decoder_read(&ahead->probe, ahead->source, limit, NULL, SIZE_MAX, &made);
    while (result == PFW_DECODED_TEXT || result == PFW_DECODED_BLOCK);
    return result;
}

/* Whether a member starts here. It may be cut in its turn, so its trial has a boundary too. */
static bool starts_member(pfw_lookahead *ahead, uint64_t offset)
{
    pfw_bytes bytes = pfw_source_view(ahead->source, offset, PFW_MAGIC_BYTES);
    pfw_point body = {.kind = PFW_POINT_BLOCK};

    if (bytes.length < 2 || memcmp(bytes.data, PFW_GZIP_MAGIC, 2) != 0)
        return false;

    bytes = pfw_source_view(ahead->source, offset, TRIAL_BYTES);
    if (bytes.length == 0)
        return false;
    bytes.length = PFW_MIN(bytes.length, (size_t)TRIAL_BYTES);
    bytes.length = 1 + find_boundary(pfw_bytes_after(bytes, 1));
    if (!pfw_header_is_usual(bytes))
        return false;

    uint64_t limit = offset + bytes.length;
    pfw_header header = pfw_header_read(ahead->source, offset, limit, &body.offset);
    return header == PFW_HEADER_SHORT || (header != PFW_HEADER_INVALID &&
                                          decode_ahead(ahead, &body, limit) != PFW_DECODED_BROKEN);
}

static void check_boundary(pfw_lookahead *ahead)
{
    pfw_source *source = ahead->source;
    uint64_t after = pfw_source_skip_zeros(source, ahead->boundary);
    bool is_end = pfw_source_view(source, after, 1).length == 0;

    if (!is_end && !starts_member(ahead, after)) {
        pfw_lookahead_start(ahead, after + 1);
    } else if (after > ahead->boundary && after - ahead->boundary < LEAST_HOLE_BYTES) {
        ahead->boundary = after;
    } else {
        ahead->is_stop = true;
        ahead->next_member = after;
        ahead->is_provisional |= !is_end && source->size - after < TRIAL_BYTES;
    }
}

void pfw_lookahead_advance(pfw_lookahead *ahead, const pfw_point *block)
{
    const pfw_decoder *probe = &ahead->probe;
    pfw_source *source = ahead->source;

    check_boundary(ahead);
    if (!ahead->is_stop || ahead->boundary >= source->size)
        return;

    pfw_decoded result = decode_ahead(ahead, block, source->size);
    if (result == PFW_DECODED_END &&
        pfw_trailer_match(source, probe->offset, probe->crc, pfw_decoder_member_text(probe)) ==
            PFW_TRAILER_BYTES) {
        ahead->boundary = PFW_MAX(ahead->boundary + 1, probe->offset + PFW_TRAILER_BYTES);
        ahead->is_stop = false;
    } else if (ahead->next_member < source->size) {
        ahead->is_provisional |= probe->offset + PFW_TRAILER_BYTES > source->size;
    }
}

void pfw_lookahead_find_stop(pfw_lookahead *ahead)
{
    while (!ahead->is_stop)
        check_boundary(ahead);
}

uint64_t pfw_lookahead_find_member(pfw_lookahead *ahead, uint64_t begin, uint64_t end)
{
    for (uint64_t offset = begin; offset < end && ahead->source->failure == PFW_OK; offset++) {
        pfw_lookahead_start(ahead, offset);
        offset = pfw_source_skip_zeros(ahead->source, ahead->boundary);
        if (offset < end && starts_member(ahead, offset))
            return offset;
    }
    return end;
}
