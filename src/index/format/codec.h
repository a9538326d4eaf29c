/* Compresses bytes. One codec a thread; empty when zeroed.
 * A writer's failure is remembered in its output buffer. */
#ifndef PFW_INDEX_FORMAT_CODEC_H
#define PFW_INDEX_FORMAT_CODEC_H

#include "index/format/piece.h"

typedef struct {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    pfw_buffer packed;
} pfw_codec;

/* Looking for repeats costs more than all else, so it is left out where they are not expected. */
typedef enum {
    PFW_PACK_REPEATS,
    PFW_PACK_NOISE,
} pfw_packing;

void pfw_codec_free(pfw_codec *codec);

void pfw_codec_put_bytes(pfw_codec *codec, pfw_buffer *out, pfw_bytes bytes, pfw_packing packing);

/* Replaces the buffer's contents. PFW_DAMAGED or PFW_NO_MEMORY, without a message. */
PFW_MUST_USE pfw_status pfw_codec_get_bytes(pfw_codec *codec, pfw_wire *in, pfw_buffer *into);

/* The same for a piece that holds just those bytes, or is empty. Only the first most_bytes are
 * decompressed; SIZE_MAX stands for all. */
PFW_MUST_USE pfw_status pfw_codec_read(pfw_codec *codec, const pfw_extent *extent, pfw_piece piece,
                                       size_t most_bytes, pfw_buffer *into, pfw_error *error);

#endif
