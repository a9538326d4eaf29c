/* Decodes the stored columns of a series' batch, for all the rows that it began with. */
#ifndef PFW_SCAN_SERIES_COLUMNS_H
#define PFW_SCAN_SERIES_COLUMNS_H

#include "scan/open_series.h"

/* For any of the scan's columns but one that only the trace has. */
PFW_MUST_USE pfw_status pfw_series_column(const pfw_series_batch *self, size_t column,
                                          pfw_vector *vector, pfw_error *error);

PFW_MUST_USE pfw_status pfw_series_aggregated(const pfw_series_batch *self, pfw_aggregated **rows,
                                              pfw_error *error);

#endif
