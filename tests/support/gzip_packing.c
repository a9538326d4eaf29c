#include "gzip_packing.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_BITS = 16 + MAX_WBITS,
    ROOM = 1 << 16
};

pfw_buffer make_text(size_t length, unsigned seed)
{
    static const char *const names[] = {"read", "open64", "compute", "fetch.iter", "caf\xc3\xa9"};
    pfw_buffer text = {0};

    for (int id = 0; text.length < length; id++) {
        const char *name = names[(size_t)rand_r(&seed) % PFW_COUNT_OF(names)];

        pfw_buffer_format(&text,
                          "{\"id\":%d,\"name\":\"%s\",\"cat\":\"POSIX\",\"ts\":%d,\"dur\":%d}\n",
                          id, name, 1000000 + id * 37, rand_r(&seed) % 500);
    }
    return text;
}

static void deflate_piece(z_stream *stream, pfw_bytes piece, int flush, pfw_buffer *out)
{
    stream->next_in = (const Bytef *)piece.data;
    stream->avail_in = (uInt)piece.length;
    do {
        stream->next_out = (Bytef *)pfw_buffer_room(out, ROOM);
        stream->avail_out = ROOM;
        deflate(stream, flush);
        out->length += ROOM - stream->avail_out;
    } while (stream->avail_out == 0);
}

void add_member(pfw_buffer *out, pfw_bytes text, packing how)
{
    /* The extra field holds what looks like the start of another member. */
    Bytef extra[] = "PF\x0c\x00\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\x03\x00";
    Bytef name[] = "trace.pfw";
    Bytef comment[] = "a comment";
    gz_header header = {.os = 3,
                        .extra = extra,
                        .extra_len = sizeof extra - 1,
                        .name = name,
                        .comment = comment,
                        .hcrc = 1};
    z_stream stream = {0};

    if (deflateInit2(&stream, how.level, Z_DEFLATED, GZIP_BITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    if (how.is_decorated)
        deflateSetHeader(&stream, &header);
    for (; how.block_bytes && text.length > how.block_bytes;
         text = pfw_bytes_after(text, how.block_bytes))
        deflate_piece(&stream, (pfw_bytes){text.data, how.block_bytes}, how.flush, out);
    deflate_piece(&stream, text, Z_FINISH, out);
    deflateEnd(&stream);
}

void add_zeros(pfw_buffer *out, size_t count)
{
    memset(pfw_buffer_room(out, count), 0, count);
    out->length += count;
}

void add_inflated(pfw_buffer *out, pfw_bytes member)
{
    z_stream stream = {.next_in = (const Bytef *)member.data, .avail_in = (uInt)member.length};

    if (inflateInit2(&stream, GZIP_BITS) != Z_OK)
        abort();
    do {
        stream.next_out = (Bytef *)pfw_buffer_room(out, ROOM);
        stream.avail_out = ROOM;
        inflate(&stream, Z_NO_FLUSH);
        out->length += ROOM - stream.avail_out;
    } while (stream.avail_out == 0);
    inflateEnd(&stream);
}
