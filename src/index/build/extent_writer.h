/* Gathers one trace's chunks, in order, into extents. Empty when zeroed. */
#ifndef PFW_INDEX_BUILD_EXTENT_WRITER_H
#define PFW_INDEX_BUILD_EXTENT_WRITER_H

#include "index/build/encoder.h"
#include "index/build/level.h"
#include "index/build/process_writer.h"
#include "index/build/row_group.h"
#include "index/build/value_counts.h"
#include "index/format/head.h"

typedef struct {
    bool without_value_counts;
    bool has_little_left; /* so it may grow by half, rather than leave a small extent after it */
    pfw_buffer bytes;
    pfw_buffer tables[PFW_TABLE_COUNT]; /* the caller fills PFW_TABLE_RESUME */
    pfw_dictionary series;
    pfw_dictionary keys;
    pfw_dictionary files;
    PFW_ARRAY(pfw_dictionary) texts; /* by key */
    size_t text_bytes;
    pfw_value_counts counts;
    pfw_row_group row_group;
    pfw_level chunks; /* of the open row group */
    pfw_level groups;
    pfw_level root;
    PFW_ARRAY(uint32_t) ids; /* these two are scratch */
    PFW_ARRAY(int64_t) map;
    pfw_process_writer processes;
    pfw_buffer head;
    pfw_buffer names;
} pfw_extent_writer;

void pfw_extent_writer_free(pfw_extent_writer *writer);

/* Adds a parsed chunk, which the encoder has encoded if it has rows. */
PFW_MUST_USE pfw_status pfw_extent_writer_add(pfw_extent_writer *writer, const pfw_chunk *chunk,
                                              const pfw_parsed *parsed, pfw_encoder *encoder,
                                              pfw_error *error);

/* The part of that which numbers the chunk's series, keys and texts, and adds its columns to the
 * open row group. False if memory is short. */
bool pfw_extent_writer_add_columns(pfw_extent_writer *writer, const pfw_parsed *parsed,
                                   pfw_encoder *encoder, bool is_counted);

/* Whether the extent is large enough to end, which bounds the memory of writers and readers. */
bool pfw_extent_writer_is_full(const pfw_extent_writer *writer);

/* Completes writer->bytes, and fills in what the extent's record says of its contents. Those bytes
 * and those that the record points at last until pfw_extent_writer_clear. */
PFW_MUST_USE pfw_status pfw_extent_writer_finish(pfw_extent_writer *writer, pfw_codec *codec,
                                                 pfw_extent *extent, pfw_error *error);
void pfw_extent_writer_clear(pfw_extent_writer *writer);

#endif
