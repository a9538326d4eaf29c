/* Makes all of a chunk's index that does not depend on other chunks. One encoder a thread; empty
 * when zeroed. */
#ifndef PFW_INDEX_ENCODER_H
#define PFW_INDEX_ENCODER_H

#include "gzip/chunker.h"
#include "index/codec.h"
#include "index/summary.h"

typedef struct {
    pfw_summary summary;       /* with the batch's ids */
    PFW_ARRAY(unsigned) flags; /* of the batch's series */
    pfw_buffer columns;        /* all but the files' */
    pfw_buffer lanes;
    pfw_buffer window;
    pfw_buffer bloom;

    pfw_codec codec;
    PFW_ARRAY(int64_t) values;
} pfw_encoder;

void pfw_encoder_free(pfw_encoder *encoder);

/* The batch has rows. */
PFW_MUST_USE pfw_status pfw_encoder_encode(pfw_encoder *encoder, const pfw_batch *batch,
                                           pfw_chunk *chunk, pfw_error *error);

/* Adds the last column, given the extent's id for each of the batch's files. */
void pfw_encoder_add_files(pfw_encoder *encoder, const pfw_batch *batch, const uint32_t *file_ids);

#endif
