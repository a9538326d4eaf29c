/* A page is a few sorted rows as compact bytes, in which any cell can be read by itself. Runs are
 * made of pages, in memory and on disk, and so is the state that a sort saves.
 *
 *   page     row count; each column; if the sort keeps lines, their texts
 *   column   flags, scale, least cell, last code; a code of whole bytes for each row;
 *            its texts, unless they are those of the lasting list
 *   texts    count; the end of each, in 8 bytes; the bytes
 */
#ifndef PFW_EXEC_SORT_PAGE_H
#define PFW_EXEC_SORT_PAGE_H

#include "exec/sort/value.h"

enum {
    PFW_PAGE_ROWS = 1024 /* at most */
};

/* Adds the rows that order names, which must be sorted, to out. A fence is a page of the keys
 * alone. */
PFW_MUST_USE pfw_status pfw_page_write(pfw_sort_buffer *buffer, const uint64_t *order, size_t count,
                                       bool is_fence, pfw_buffer *out, pfw_error *error);

/* Reads one page at a time. One thread. */
typedef struct pfw_page_reader pfw_page_reader;

/* NULL if memory is short. */
pfw_page_reader *pfw_page_reader_open(const pfw_sort_layout *layout);
void pfw_page_reader_close(pfw_page_reader *reader);

/* Moves to the page at the start of in, whose bytes must stay until the next, and moves in past
 * it. */
PFW_MUST_USE pfw_status pfw_page_read(pfw_page_reader *reader, pfw_wire *in, size_t *row_count,
                                      pfw_error *error);

/* How many of its rows come before these values of the keys, with or without those that tie. */
PFW_MUST_USE pfw_status pfw_page_search(pfw_page_reader *reader, const pfw_sort_value *values,
                                        bool counts_ties, size_t *count, pfw_error *error);

/* Rows that last until the reader's next call. */
PFW_MUST_USE pfw_status pfw_page_rows(pfw_page_reader *reader, size_t first, size_t end,
                                      pfw_sort_rows *rows, pfw_error *error);

#endif
