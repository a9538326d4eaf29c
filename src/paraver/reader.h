/* The one reader of .prv files, plain or gzip. Batches of whole lines are read one at a time, and
 * taken apart on any thread:
 *
 *     while ((status = pfw_prv_reader_next(reader, &batch, error)) == PFW_OK)
 *         while (pfw_prv_batch_take(&batch, &record))
 *             while (pfw_prv_pair_take(&record, &pair))
 *
 * Labels and names are in labels.h and rows.h. */
#ifndef PFW_PARAVER_READER_H
#define PFW_PARAVER_READER_H

#include "gzip/chunker.h"
#include "paraver/header.h"

/* Empty when zeroed, and reusable. The owner calls pfw_chunk_free. */
typedef struct {
    pfw_chunk chunk;
    pfw_bytes rest;
    uint64_t line_number; /* of the record last taken; the header is line 1 */
} pfw_prv_batch;

/* The first six members are there to be read. */
typedef struct {
    const char *path;
    pfw_prv_header header;
    uint64_t size;     /* of the stored file */
    uint64_t position; /* in it */
    bool is_cut;       /* the gzip stream stopped short; a line that it cut is left out */
    uint64_t cut_line; /* then, the last line read when that showed */

    int descriptor;
    pfw_chunker *chunker;
    uint64_t line_count;
    pfw_prv_batch first; /* which came with the header */
} pfw_prv_reader;

/* Reads the header. path must outlive the reader. batch_bytes is 0 for the usual size. */
PFW_MUST_USE pfw_status pfw_prv_reader_open(const char *path, size_t batch_bytes,
                                            pfw_prv_reader **reader, pfw_error *error);
void pfw_prv_reader_close(pfw_prv_reader *reader);

/* The next lines, which may be none, or PFW_END. A damaged gzip stream is PFW_BAD_INPUT, and that
 * may show only after the text which it spoiled. */
PFW_MUST_USE pfw_status pfw_prv_reader_next(pfw_prv_reader *reader, pfw_prv_batch *batch,
                                            pfw_error *error);

/* The batch's next line, whatever its kind. It is valid until the batch is filled again. */
static inline bool pfw_prv_batch_take(pfw_prv_batch *batch, pfw_prv_record *record)
{
    if (batch->rest.length == 0)
        return false;
    pfw_prv_record_take(&batch->rest, record);
    batch->line_number++;
    return true;
}

#endif
