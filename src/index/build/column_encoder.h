/* Packs, summarises and counts the columns of one chunk, a series at a time. Empty when zeroed. A
 * failed allocation is remembered. */
#ifndef PFW_INDEX_BUILD_COLUMN_ENCODER_H
#define PFW_INDEX_BUILD_COLUMN_ENCODER_H

#include "index/build/value_counts.h"
#include "index/format/column.h"
#include "trace/parsed.h"

/* Texts have the column's own numbers, from 0, but for files, which have the chunk's. So all but
 * the map to the extent's numbers can be packed before the earlier chunks are done. */
typedef struct {
    /* The offset of its values is in the encoder's bytes, and is the same for equal columns. */
    pfw_column_summary summary;
    size_t first_count; /* in the encoder's counts, where a value may stand more than once */
    size_t count_count; /* 0 if its values are not counted */
    size_t first_text;  /* in the encoder's texts */
    size_t text_count;
    const int64_t *integers; /* its values, if they are all integers and stay in place */
} pfw_encoded_column;

typedef struct {
    PFW_ARRAY(pfw_encoded_column) list;
    pfw_buffer bytes;
    PFW_ARRAY(pfw_value_count) counts; /* of cells */
    PFW_ARRAY(pfw_bytes) texts;
    PFW_ARRAY(uint64_t) hashes; /* for the chunk's bloom filter */
    bool failed;

    const pfw_integer_kernels *kernels;
    size_t rows;         /* of the current series */
    size_t first_column; /* its first in the list */
    const int64_t *dur_ns;
    const int64_t *sizes;
    pfw_value_count whole; /* of all its rows */
    PFW_ARRAY(int64_t) scratch;
    PFW_ARRAY(uint32_t) own_numbers; /* by the chunk's number for a text: 1 more, or 0 */
} pfw_column_encoder;

void pfw_column_encoder_free(pfw_column_encoder *encoder);

void pfw_column_encoder_start(pfw_column_encoder *encoder, const pfw_parsed *parsed);

/* Goes on to a series with this many rows. Its dur and size are 0 where it lacks them. */
void pfw_column_encoder_start_series(pfw_column_encoder *encoder, size_t rows,
                                     const int64_t *dur_ns, const int64_t *sizes);

/* Each of these adds a column. Values that are counted must stay in place for the series. */
void pfw_column_encode_field(pfw_column_encoder *encoder, pfw_column_id id, const int64_t *values,
                             bool is_counted);
void pfw_column_encode_files(pfw_column_encoder *encoder, const int64_t *files);

/* Adds none if the argument is always null. */
void pfw_column_encode_argument(pfw_column_encoder *encoder, pfw_arguments *arguments,
                                pfw_argument_column *argument);

#endif
