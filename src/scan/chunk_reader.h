/* Reads the series of single chunks, in any order that the caller chooses. */
#ifndef PFW_SCAN_CHUNK_READER_H
#define PFW_SCAN_CHUNK_READER_H

#include "scan/pruner.h"

/* What all threads share. It must not move while it is open. */
typedef struct {
    pfw_consumer consumer;
    pfw_scan_context context; /* for pfw_extent_view_open */
} pfw_chunk_source;

/* The fields are the columns of its batches. The last two are as in derived.h. Close it after a
 * failure too. */
PFW_MUST_USE pfw_status pfw_chunk_source_open(pfw_chunk_source *source, pfw_run *run,
                                              const pfw_field *fields, size_t field_count,
                                              const pfw_deriver *deriver,
                                              const pfw_derived_demand *demand, pfw_error *error);
void pfw_chunk_source_close(pfw_chunk_source *source);

/* One for each thread. Empty when zeroed. */
typedef struct {
    pfw_worker worker;
    pfw_read_ahead lists[PFW_TREE_DEPTH - 1]; /* the children that were last read, by depth */
    pfw_siblings siblings;                    /* with the current chunk */
    pfw_open_chunk chunk;
    pfw_wire series; /* the rest of its summary */
    uint32_t next_place;
    pfw_series_batch batch;
} pfw_chunk_reader;

void pfw_chunk_reader_free(pfw_chunk_reader *reader);

/* Goes to a chunk of the extent. All that the reader gave of the last one ends. */
PFW_MUST_USE pfw_status pfw_chunk_reader_seek(pfw_chunk_reader *reader, const pfw_task *task,
                                              pfw_extent_view *view, uint64_t chunk,
                                              pfw_error *error);

/* Goes on to the chunk's next series, of which it gives little but the number; or PFW_END. */
PFW_MUST_USE pfw_status pfw_chunk_reader_next(pfw_chunk_reader *reader, pfw_stored_series *stored,
                                              pfw_error *error);

/* The summary of the series that it has just given. */
PFW_MUST_USE pfw_status pfw_chunk_reader_decode(pfw_chunk_reader *reader,
                                                const pfw_stored_series *stored,
                                                pfw_open_series *series, pfw_error *error);

/* All its rows. The batch lasts until the next. */
PFW_MUST_USE pfw_status pfw_chunk_reader_read(pfw_chunk_reader *reader,
                                              const pfw_open_series *series, pfw_batch **batch,
                                              pfw_error *error);

/* Whether any filter may pass some event of a series of the view, by the series' own fields. */
bool pfw_chunk_reader_may_pass(pfw_chunk_reader *reader, const pfw_extent_view *view, size_t series,
                               const pfw_filter *filter);

#endif
