/* Makes all of a chunk's index that does not depend on other chunks: it sorts the rows by series,
 * and packs and summarises each column. One encoder a thread; empty when zeroed. */
#ifndef PFW_INDEX_BUILD_ENCODER_H
#define PFW_INDEX_BUILD_ENCODER_H

#include "gzip/chunker.h"
#include "index/build/column_encoder.h"
#include "index/format/codec.h"

typedef struct {
    /* By the chunk's own numbers for series and keys. Each series' columns follow the last one's.
     */
    PFW_ARRAY(pfw_series_summary) series;
    pfw_column_encoder columns;
    pfw_buffer order;
    pfw_buffer window;
    pfw_buffer bloom;

    pfw_codec codec;
    PFW_ARRAY(uint32_t) indexes;
    PFW_ARRAY(int64_t) values;
    pfw_buffer scratch;
} pfw_encoder;

void pfw_encoder_free(pfw_encoder *encoder);

/* The parsed chunk has rows. Its arguments may gain texts. */
PFW_MUST_USE pfw_status pfw_encoder_encode(pfw_encoder *encoder, pfw_parsed *parsed,
                                           pfw_chunk *chunk, pfw_error *error);

#endif
