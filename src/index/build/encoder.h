/* Makes all of a chunk's index that does not depend on other chunks. One encoder a thread; empty
 * when zeroed. */
#ifndef PFW_INDEX_BUILD_ENCODER_H
#define PFW_INDEX_BUILD_ENCODER_H

#include "gzip/chunker.h"
#include "index/format/codec.h"
#include "index/format/summary.h"

typedef struct {
    pfw_summary summary;       /* with the parsed chunk's ids */
    PFW_ARRAY(unsigned) flags; /* of the parsed chunk's series */
    pfw_buffer columns;        /* all but the files' */
    pfw_buffer lanes;
    pfw_buffer window;
    pfw_buffer bloom;

    pfw_codec codec;
    PFW_ARRAY(int64_t) values;
} pfw_encoder;

void pfw_encoder_free(pfw_encoder *encoder);

/* The parsed chunk has rows. */
PFW_MUST_USE pfw_status pfw_encoder_encode(pfw_encoder *encoder, const pfw_parsed *parsed,
                                           pfw_chunk *chunk, pfw_error *error);

/* Adds the last column, given the extent's id for each of the parsed chunk's files. */
void pfw_encoder_add_files(pfw_encoder *encoder, const pfw_parsed *parsed,
                           const uint32_t *file_ids);

#endif
