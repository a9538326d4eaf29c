/* An extent's head: its dictionaries, its root, and where the rest of it is. */
#ifndef PFW_INDEX_FORMAT_HEAD_H
#define PFW_INDEX_FORMAT_HEAD_H

#include "base/dictionary.h"
#include "index/format/codec.h"
#include "index/format/node.h"
#include "trace/series.h"

/* The tables that only some questions need. Each is compressed bytes. */
typedef enum {
    PFW_TABLE_FILES,           /* file_table.h */
    PFW_TABLE_DECLARED_HASHES, /* wire strings */
    PFW_TABLE_DECLARED_NAMES,  /* wire strings, one for each hash */
    PFW_TABLE_FACTS,           /* pfw_fact */
    PFW_TABLE_UNITS,           /* the time units that its chunks set */
    PFW_TABLE_RESUME,          /* what indexing needs to go on */
    PFW_TABLE_COUNT,
} pfw_extent_table;

/* The key of an argument, and its dictionary (text_pages.h). */
typedef struct {
    pfw_bytes name;
    uint64_t text_count;
    pfw_piece texts;
} pfw_key;

/* Empty when zeroed, and reusable. */
typedef struct {
    const pfw_extent *extent;
    pfw_piece tables[PFW_TABLE_COUNT];
    PFW_ARRAY(pfw_series) series;
    PFW_ARRAY(pfw_key) keys;
    pfw_bytes root; /* a list of at most one node */
    pfw_buffer bytes;
} pfw_head;

PFW_MUST_USE pfw_status pfw_head_read(pfw_head *head, const pfw_extent *extent, pfw_error *error);
void pfw_head_free(pfw_head *head);

/* Replaces the buffer's contents with a table. */
PFW_MUST_USE pfw_status pfw_head_table(const pfw_head *head, pfw_extent_table table,
                                       pfw_codec *codec, pfw_buffer *into, pfw_error *error);

/* The id of an argument's column, or PFW_NO_ID. */
uint32_t pfw_head_column(const pfw_head *head, pfw_bytes key);

#endif
