/* An extent's table of the references that its file ids stand for. Hashes do not compress, so one
 * that the extent also declares is stored as its place among the declarations. */
#ifndef PFW_INDEX_FORMAT_FILE_TABLE_H
#define PFW_INDEX_FORMAT_FILE_TABLE_H

#include "index/format/head.h"

/* A failure is remembered in the buffer. */
void pfw_file_table_put(pfw_buffer *out, const pfw_dictionary *references,
                        pfw_bytes declared_hashes);

/* Empty when zeroed, and reusable. */
typedef struct {
    PFW_ARRAY(pfw_bytes) declared;
    pfw_buffer tables[2];
    pfw_wire rest;
    uint64_t next_place;
    const pfw_extent *extent;
} pfw_file_table;

PFW_MUST_USE pfw_status pfw_file_table_read(pfw_file_table *table, const pfw_head *head,
                                            pfw_codec *codec, pfw_error *error);
void pfw_file_table_free(pfw_file_table *table);

/* Takes the next reference, as its mark and the rest, which lasts until the table is read again. */
PFW_MUST_USE pfw_status pfw_file_table_next(pfw_file_table *table, char *mark, pfw_bytes *text,
                                            pfw_error *error);

#endif
