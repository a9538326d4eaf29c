/* Moves each task in time, so that all leave a reference event together. The result is sorted, and
 * its header ends later by the largest shift. */
#ifndef PFW_PARAVER_SYNC_H
#define PFW_PARAVER_SYNC_H

#include "paraver/shifts.h"

PFW_MUST_USE pfw_status pfw_prv_sync(const pfw_prv_job *job, const char *path,
                                     const pfw_prv_reference *reference, pfw_error *error);

#endif
