/* Adds a series' shift to the three forms in which its times are stored: its summaries, its column
 * of starts, and its lines. Nothing else that a scan gives needs to know of shifts. */
#ifndef PFW_SCAN_SHIFTED_TIMES_H
#define PFW_SCAN_SHIFTED_TIMES_H

#include "index/format/column.h"
#include "scan/worker.h"

/* Of a summary that has just been decoded. PFW_DAMAGED, without a message, if its times lie outside
 * those that the shift was checked against. */
PFW_MUST_USE pfw_status pfw_shift_summary(pfw_series_summary *summary, int64_t shift_ns);

/* As pfw_column_get, for the column of starts of a shifted summary. */
PFW_MUST_USE pfw_status pfw_shifted_starts_get(const pfw_column_decoder *decoder,
                                               const pfw_column_summary *column, pfw_bytes bytes,
                                               size_t rows, int64_t shift_ns,
                                               pfw_column_values *values);

/* Rewrites ts in the lines that have just been read for the batch. */
PFW_MUST_USE pfw_status pfw_shift_lines(pfw_worker *worker, pfw_batch *batch, pfw_bytes *lines,
                                        pfw_error *error);

#endif
