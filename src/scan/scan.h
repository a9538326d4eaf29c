/* Feeds the selected events of a run to a consumer, each from the cheapest tier that the consumer
 * can use. Every selected event comes once: in a part's summary, or in a batch. */
#ifndef PFW_SCAN_SCAN_H
#define PFW_SCAN_SCAN_H

#include "model/run.h"
#include "pfw/query.h"
#include "scan/consumer.h"

/* Adds to stats all but rows, groups and estimated; to left_out, the calls that the selection could
 * not decide. After PFW_DAMAGED or PFW_CHANGED, pfw_run_recover makes another try possible. */
PFW_MUST_USE pfw_status pfw_scan(pfw_run *run, const pfw_selection *selection,
                                 const pfw_consumer *consumer, pfw_query_stats *stats,
                                 pfw_error *error);

#endif
