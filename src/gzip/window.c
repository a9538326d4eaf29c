#include "gzip/window.h"

#include <zstd.h>

enum {
    ZSTD_LEVEL = 1
};

/* The next text is inflated twice, from windows that hold the two bytes of each one's position in
 * place of text. The high byte has its top bit set, so a pair with that bit came from the window,
 * and says from where. A literal that is not ASCII looks the same, and merely keeps a byte more. */
typedef struct {
    unsigned char low_window[PFW_WINDOW_BYTES];
    unsigned char high_window[PFW_WINDOW_BYTES];
    unsigned char low[PFW_WINDOW_BYTES];
    unsigned char high[PFW_WINDOW_BYTES];
    unsigned char marks[2 * PFW_WINDOW_BYTES]; /* by pair; the upper half is the window */
} tracing;

void pfw_window_packer_free(pfw_window_packer *packer)
{
    ZSTD_freeCCtx(packer->zstd);
    pfw_decoder_free(&packer->decoder);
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

static pfw_status prepare_tracing(pfw_window_packer *packer, pfw_error *error)
{
    if (packer->scratch.length)
        return PFW_OK;
    if (!packer->decoder.fast.methods)
        PFW_TRY(pfw_inflater_choose(&packer->decoder.fast, error));

    tracing *trace = (tracing *)pfw_buffer_room(&packer->scratch, sizeof *trace);
    if (!trace)
        return pfw_fail_memory(error);
    for (size_t i = 0; i < PFW_WINDOW_BYTES; i++) {
        trace->low_window[i] = (unsigned char)i;
        trace->high_window[i] = (unsigned char)((PFW_WINDOW_BYTES + i) >> 8);
    }
    packer->scratch.length = sizeof *trace;
    packer->decoder.skips_crc = true;
    return PFW_OK;
}

/* Fills out, or stops at the member's end. False if the stored bytes do not reach that far. */
static bool inflate_from(pfw_decoder *decoder, pfw_source *source, unsigned bit,
                         unsigned char *window, unsigned char *out, size_t *length)
{
    pfw_point point = {PFW_POINT_BLOCK, .bit = bit,
                       .window = {(char *)window, .length = PFW_WINDOW_BYTES}};
    size_t done = 0;

    pfw_decoder_seek(decoder, source, &point);
    while (done < *length) {
        size_t made;
        pfw_decoded result = pfw_decoder_read(decoder, source, source->size, (char *)out + done,
                                              *length - done, &made);

        done += made;
        if (result == PFW_DECODED_END)
            *length = done;
        else if (result == PFW_DECODED_BROKEN || result == PFW_DECODED_STARVED)
            return false;
    }
    return source->failure == PFW_OK;
}

/* Pairs are made a batch at a time, by a loop of fixed length that becomes vector code. */
static void mark_used(tracing *trace, size_t traced)
{
    enum {
        BATCH = 256
    };
    size_t whole = (traced + BATCH - 1) / BATCH * BATCH;
    uint16_t pairs[BATCH];

    memset(trace->high + traced, 0, whole - traced);
    memset(trace->low + traced, 0, whole - traced);
    for (size_t first = 0; first < whole; first += BATCH) {
        for (size_t i = 0; i < BATCH; i++)
            pairs[i] = (uint16_t)(trace->high[first + i] << 8 | trace->low[first + i]);
#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH; i++)
            trace->marks[pairs[i]] = UINT8_MAX;
    }
}

static pfw_bytes keep_used(tracing *trace, size_t traced, pfw_bytes window)
{
    unsigned char *kept = trace->marks + sizeof trace->marks - window.length;
    size_t i = 0;

    memset(kept, 0, window.length);
    mark_used(trace, traced);

    for (; i + sizeof(uint64_t) <= window.length; i += sizeof(uint64_t))
        pfw_store_u64(kept + i, pfw_load_u64(kept + i) & pfw_load_u64(window.data + i));
    for (; i < window.length; i++)
        kept[i] &= (unsigned char)window.data[i];
    return (pfw_bytes){(const char *)kept, window.length};
}

pfw_status pfw_window_pack_sparse(pfw_window_packer *packer, const pfw_point *point,
                                  const pfw_buffer *stored, uint64_t text_length, pfw_buffer *out,
                                  pfw_error *error)
{
    pfw_bytes window = pfw_buffer_bytes(&point->window);

    if (window.length == 0)
        return PFW_OK;
    PFW_TRY(prepare_tracing(packer, error));

    tracing *trace = (tracing *)packer->scratch.data;
    pfw_decoder *decoder = &packer->decoder;
    pfw_source source = {.descriptor = -1, .size = stored->length, .held = *stored};
    size_t traced = PFW_MIN(text_length, (size_t)PFW_WINDOW_BYTES);

    if (inflate_from(decoder, &source, point->bit, trace->low_window, trace->low, &traced) &&
        inflate_from(decoder, &source, point->bit, trace->high_window, trace->high, &traced))
        window = keep_used(trace, traced, window);
    PFW_TRY(pfw_source_status(&source, error));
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
