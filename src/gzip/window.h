/* Windows as they are stored: one zstd frame, or nothing for an empty one. */
#ifndef PFW_GZIP_WINDOW_H
#define PFW_GZIP_WINDOW_H

#include "gzip/decoder.h"

/* Each is empty when zeroed, and reusable. */
typedef struct {
    struct ZSTD_CCtx_s *zstd;
    pfw_buffer scratch;
} pfw_window_packer;

typedef struct {
    struct ZSTD_DCtx_s *zstd;
} pfw_window_unpacker;

void pfw_window_packer_free(pfw_window_packer *packer);
void pfw_window_unpacker_free(pfw_window_unpacker *unpacker);

PFW_MUST_USE pfw_status pfw_window_pack(pfw_window_packer *packer, pfw_bytes window,
                                        pfw_buffer *out, pfw_error *error);

/* The same, with zeros for the bytes that the next text_length bytes of text do not refer to.
 * stored is what the file holds at the point; if it is too little to tell, all bytes are kept. */
PFW_MUST_USE pfw_status pfw_window_pack_sparse(pfw_window_packer *packer, const pfw_point *point,
                                               const pfw_buffer *stored, uint64_t text_length,
                                               pfw_buffer *out, pfw_error *error);

/* Replaces the window's contents. path is for the message that goes with PFW_DAMAGED. */
PFW_MUST_USE pfw_status pfw_window_unpack(pfw_window_unpacker *unpacker, pfw_bytes packed,
                                          const char *path, pfw_buffer *window, pfw_error *error);

#endif
