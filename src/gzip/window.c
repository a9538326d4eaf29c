#include "gzip/window.h"

#include <zstd.h>

#include "gzip/references.h"

enum {
    ZSTD_LEVEL = 1
};

void pfw_window_packer_free(pfw_window_packer *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    pfw_buffer_free(&packer->scratch);
}

void pfw_window_unpacker_free(pfw_window_unpacker *unpacker)
{
    ZSTD_freeDCtx(unpacker->zstd);
}

pfw_status pfw_window_pack(pfw_window_packer *packer, pfw_bytes window, pfw_buffer *out,
                           pfw_error *error)
{
    if (window.length == 0)
        return PFW_OK;
    if (!packer->zstd)
        packer->zstd = ZSTD_createCCtx();

    size_t most = ZSTD_compressBound(window.length);
    char *room = pfw_buffer_room(out, most);
    if (!room || !packer->zstd)
        return pfw_fail_memory(error);

    size_t length =
        ZSTD_compressCCtx(packer->zstd, room, most, window.data, window.length, ZSTD_LEVEL);
    if (ZSTD_isError(length))
        return pfw_fail_memory(error);
    out->length += length;
    return PFW_OK;
}

pfw_status pfw_window_pack_sparse(pfw_window_packer *packer, const pfw_point *point,
                                  const pfw_buffer *stored, uint64_t text_length, pfw_buffer *out,
                                  pfw_error *error)
{
    pfw_bytes window = pfw_buffer_bytes(&point->window);

    if (window.length == 0)
        return PFW_OK;

    char *used = pfw_buffer_room(&packer->scratch, window.length);
    if (!used)
        return pfw_fail_memory(error);
    memset(used, 0, window.length);
    if (pfw_copy_referenced(stored, point->bit, text_length, window, used))
        window.data = used;
    return pfw_window_pack(packer, window, out, error);
}

pfw_status pfw_window_unpack(pfw_window_unpacker *unpacker, pfw_bytes packed, const char *path,
                             pfw_buffer *window, pfw_error *error)
{
    window->length = 0;
    if (packed.length == 0)
        return PFW_OK;
    if (!unpacker->zstd)
        unpacker->zstd = ZSTD_createDCtx();

    char *room = pfw_buffer_room(window, PFW_WINDOW_BYTES);
    if (!room || !unpacker->zstd)
        return pfw_fail_memory(error);

    size_t length =
        ZSTD_decompressDCtx(unpacker->zstd, room, PFW_WINDOW_BYTES, packed.data, packed.length);
    if (ZSTD_isError(length))
        return pfw_fail(error, PFW_DAMAGED, "%s: its index holds a bad gzip window", path);
    window->length = length;
    return PFW_OK;
}
