/* One plan over several processes. Rank 0 sends the plan, and each rank feeds a range of the run's
 * traces, in order, into operators of its own. The first operator that holds rows then saves them,
 * and that of a lower rank loads them; with no such operator, the rows go to rank 0 in rank order.
 * Rank 0 does the rest of the plan alone. */
#ifndef PFW_EXEC_DISTRIBUTE_H
#define PFW_EXEC_DISTRIBUTE_H

#include "exec/pipeline.h"

/* On rank 0: as pfw_pipeline_feed of the whole source, with the run's peers if it has any. Every
 * other rank is free again when this returns. */
PFW_MUST_USE pfw_status pfw_distribute_feed(pfw_pipeline *pipeline, pfw_error *error);

#endif
