#include "index/format/codec.h"

#define ZSTD_STATIC_LINKING_ONLY /* names the switch that keeps Huffman coding at fast levels */
#include <zstd.h>
#include <zstd_errors.h>

enum {
    SMALLEST_PACKED = 256,
    NOISE_LEVEL = -1000, /* skips ahead so fast that only the entropy coder is left */
    MOST_UNPACKED = 1 << 30,
};

void pfw_codec_free(pfw_codec *codec)
{
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    pfw_buffer_free(&codec->packed);
}

/* The compressed bytes, or the same ones if compressing gains nothing or memory is short. */
static pfw_bytes compressed(pfw_codec *codec, pfw_bytes bytes, pfw_packing packing)
{
    if (bytes.length < SMALLEST_PACKED)
        return bytes;
    if (!codec->compressor)
        codec->compressor = ZSTD_createCCtx();

    codec->packed.length = 0;

    size_t capacity = ZSTD_compressBound(bytes.length);
    char *room = pfw_buffer_room(&codec->packed, capacity);
    if (!codec->compressor || !room)
        return bytes;

    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel,
                           packing == PFW_PACK_NOISE ? NOISE_LEVEL : 1);
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_literalCompressionMode, 1);
    size_t length = ZSTD_compress2(codec->compressor, room, capacity, bytes.data, bytes.length);
    return ZSTD_isError(length) || length >= bytes.length ? bytes : (pfw_bytes){room, length};
}

void pfw_codec_put_bytes(pfw_codec *codec, pfw_buffer *out, pfw_bytes bytes, pfw_packing packing)
{
    pfw_put_unsigned(out, bytes.length);
    pfw_put_string(out, compressed(codec, bytes, packing));
}

/* The length is checked against the frame's own before any memory is taken for it. */
static pfw_status get_stored(pfw_codec *codec, pfw_wire *in, size_t *length, pfw_bytes *stored)
{
    *length = pfw_get_below(in, MOST_UNPACKED);
    *stored = pfw_get_string(in);
    if (in->failed)
        return PFW_DAMAGED;
    if (stored->length == *length)
        return PFW_OK;
    if (ZSTD_getFrameContentSize(stored->data, stored->length) != *length)
        return PFW_DAMAGED;
    if (!codec->decompressor)
        codec->decompressor = ZSTD_createDCtx();
    return codec->decompressor ? PFW_OK : PFW_NO_MEMORY;
}

pfw_status pfw_codec_get_bytes(pfw_codec *codec, pfw_wire *in, pfw_buffer *into)
{
    size_t length;
    pfw_bytes stored;

    into->length = 0;
    PFW_TRY(get_stored(codec, in, &length, &stored));
    if (!pfw_buffer_room(into, length))
        return PFW_NO_MEMORY;

    if (stored.length == length)
        memcpy(into->data, stored.data, length);
    else if (ZSTD_decompressDCtx(codec->decompressor, into->data, length, stored.data,
                                 stored.length) != length)
        return PFW_DAMAGED;
    into->length = length;
    return PFW_OK;
}

static pfw_status get_start(pfw_codec *codec, pfw_wire *in, size_t most_bytes, pfw_buffer *into)
{
    size_t length;
    pfw_bytes stored;

    PFW_TRY(get_stored(codec, in, &length, &stored));
    if (!pfw_buffer_room(into, most_bytes))
        return PFW_NO_MEMORY;
    if (stored.length == length) {
        pfw_buffer_add(into, (pfw_bytes){stored.data, PFW_MIN(length, most_bytes)});
        return PFW_OK;
    }

    ZSTD_outBuffer out = {into->data, most_bytes, 0};

    ZSTD_DCtx_reset(codec->decompressor, ZSTD_reset_session_only);

    size_t result = ZSTD_decompressStream(codec->decompressor, &out,
                                          &(ZSTD_inBuffer){stored.data, stored.length, 0});

    into->length = out.pos;
    if (!ZSTD_isError(result))
        return PFW_OK;
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? PFW_NO_MEMORY : PFW_DAMAGED;
}

pfw_status pfw_codec_read(pfw_codec *codec, const pfw_extent *extent, pfw_piece piece,
                          size_t most_bytes, pfw_buffer *into, pfw_error *error)
{
    into->length = 0;
    if (!piece.length)
        return PFW_OK;
    PFW_TRY(pfw_piece_read(extent, piece, &codec->packed, error));

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&codec->packed));
    pfw_status status = most_bytes == SIZE_MAX ? pfw_codec_get_bytes(codec, &in, into)
                                               : get_start(codec, &in, most_bytes, into);

    return pfw_extent_explain(extent, status, "table", error);
}
