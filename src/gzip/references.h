/* Finds the bytes of a window that deflate data refers to, by decoding its symbols (RFC 1951)
 * without making text. No inflater tells that. */
#ifndef PFW_GZIP_REFERENCES_H
#define PFW_GZIP_REFERENCES_H

#include "gzip/inflater.h"

/* stored has a block's header at this bit of its first byte. Copies each byte that the next
 * text_length bytes of text refer to from the window to the same place in used. False if the stored
 * bytes are too few or not valid. */
bool pfw_copy_referenced(const pfw_buffer *stored, unsigned bit, uint64_t text_length,
                         pfw_bytes window, char *used);

#endif
