/* Compresses bytes, and columns of integers. One codec a thread; empty when zeroed.
 * A writer's failure is remembered in its output buffer. */
#ifndef PFW_INDEX_FORMAT_CODEC_H
#define PFW_INDEX_FORMAT_CODEC_H

#include "base/wire.h"

typedef struct {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    pfw_buffer codes;
    pfw_buffer extras;
    pfw_buffer packed;
    pfw_buffer column;
} pfw_codec;

/* Looking for repeats costs more than all else, so it is left out where they are not expected. */
typedef enum {
    PFW_PACK_REPEATS,
    PFW_PACK_NOISE,
} pfw_packing;

void pfw_codec_free(pfw_codec *codec);

void pfw_codec_put_bytes(pfw_codec *codec, pfw_buffer *out, pfw_bytes bytes, pfw_packing packing);

/* Appends a wire string, whose contents pfw_codec_get_integers reads. */
void pfw_codec_put_integers(pfw_codec *codec, pfw_buffer *out, const int64_t *values, size_t count,
                            pfw_packing packing);

/* The readers return PFW_DAMAGED or PFW_NO_MEMORY, and leave the message to the caller. */

/* Replaces the buffer's contents. */
PFW_MUST_USE pfw_status pfw_codec_get_bytes(pfw_codec *codec, pfw_wire *in, pfw_buffer *into);
PFW_MUST_USE pfw_status pfw_codec_get_integers(pfw_codec *codec, pfw_bytes column, int64_t *values,
                                               size_t count);

/* The same for a column of values below limit, which is at most 2^32. values is scratch. */
PFW_MUST_USE pfw_status pfw_codec_get_ids(pfw_codec *codec, pfw_bytes column, uint32_t *ids,
                                          size_t count, uint64_t limit, int64_t *values);

#endif
