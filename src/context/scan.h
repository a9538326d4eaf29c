/* A scan whose fields may be derived: an event's parent, its epoch, its offset in its file. */
#ifndef PFW_CONTEXT_SCAN_H
#define PFW_CONTEXT_SCAN_H

#include "scan/scan.h"

/* As pfw_scan. Context comes from the whole run, whatever is selected. */
PFW_MUST_USE pfw_status pfw_context_scan(pfw_run *run, const pfw_selection *selection,
                                         const pfw_consumer *consumer, pfw_query_stats *stats,
                                         pfw_error *error);

#endif
