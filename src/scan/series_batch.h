/* One series' events in one node as a batch: a chunk's rows, or the values of one column and how
 * often each occurs. Columns are decoded when first asked for. */
#ifndef PFW_SCAN_SERIES_BATCH_H
#define PFW_SCAN_SERIES_BATCH_H

#include "scan/open_series.h"

/* Each makes a batch of the events that pass the filter, in the worker's scratch. */

PFW_MUST_USE pfw_status pfw_series_batch_of_rows(pfw_series_batch *self, pfw_worker *worker,
                                                 pfw_open_chunk *chunk,
                                                 const pfw_open_series *series, pfw_error *error);

/* All the needed columns are constant, but for one that has counts, which may be NULL. */
PFW_MUST_USE pfw_status pfw_series_batch_of_counts(pfw_series_batch *self, pfw_worker *worker,
                                                   pfw_extent_view *view,
                                                   const pfw_open_series *series,
                                                   const pfw_column_summary *counted,
                                                   pfw_error *error);

/* Gives such a batch the totals that the consumer takes. Nothing may be dropped afterwards. */
PFW_MUST_USE pfw_status pfw_series_batch_add_totals(pfw_series_batch *self,
                                                    const pfw_column_summary *counted,
                                                    pfw_error *error);

/* Only counts them. */
PFW_MUST_USE pfw_status pfw_series_batch_count(pfw_worker *worker, pfw_open_chunk *chunk,
                                               const pfw_open_series *series, size_t *count,
                                               pfw_error *error);

/* The places in the chunk of such a batch's rows. */
PFW_MUST_USE pfw_status pfw_series_batch_rows(pfw_batch *batch, pfw_chunk_rows *set,
                                              pfw_error *error);

/* Reads a root's counts of a column into the worker's scratch. */
PFW_MUST_USE pfw_status pfw_read_counts(pfw_worker *worker, const pfw_extent *extent,
                                        const pfw_column_summary *column, uint64_t rows,
                                        pfw_integers *cells, uint64_t **counts, pfw_error *error);

pfw_statistics pfw_series_statistics(pfw_worker *worker, const pfw_extent_view *view,
                                     const pfw_open_series *series);

#endif
