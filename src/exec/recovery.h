/* The one loop that tries again when an index proves damaged or stale. Plans run inside it. */
#ifndef PFW_EXEC_RECOVERY_H
#define PFW_EXEC_RECOVERY_H

#include "pfw/run.h"

/* Forgets what an earlier attempt left, and does the work. */
typedef pfw_status pfw_attempt(void *context, pfw_error *error);

/* After PFW_DAMAGED or PFW_CHANGED, repairs the run's index and attempts again, a few times. */
PFW_MUST_USE pfw_status pfw_with_recovery(pfw_run *run, pfw_attempt *attempt, void *context,
                                          pfw_error *error);

#endif
