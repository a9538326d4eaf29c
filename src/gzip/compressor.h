/* Writes gzip a member at a time, so that threads can compress the parts of one file at once.
 * One compressor a thread. */
#ifndef PFW_GZIP_COMPRESSOR_H
#define PFW_GZIP_COMPRESSOR_H

#include "base/buffer.h"

typedef struct pfw_compressor pfw_compressor;

/* NULL if memory is short. */
pfw_compressor *pfw_compressor_open(void);
void pfw_compressor_close(pfw_compressor *compressor);

/* Appends one whole member that holds the text. */
PFW_MUST_USE pfw_status pfw_compressor_member(pfw_compressor *compressor, pfw_bytes text,
                                              pfw_buffer *out, pfw_error *error);

#endif
