/* The selected events of a chunk's series as one batch, in recorded order. */
#ifndef PFW_SCAN_MERGED_BATCH_H
#define PFW_SCAN_MERGED_BATCH_H

#include "scan/series_batch.h"

/* Hands that batch to the consumer. There may be no series. */
PFW_MUST_USE pfw_status pfw_deliver_merged(pfw_worker *worker, pfw_open_chunk *chunk,
                                           const pfw_open_series *series, size_t count,
                                           pfw_error *error);

#endif
