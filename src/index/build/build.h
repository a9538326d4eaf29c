/* Turns traces into extents, on threads across files and within one. */
#ifndef PFW_INDEX_BUILD_BUILD_H
#define PFW_INDEX_BUILD_BUILD_H

#include "index/build/target.h"

/* A trace that cannot be read gets a failure in its record, and is no failure of this call.
 * PFW_DAMAGED means that a kept extent could not be read. */
PFW_MUST_USE pfw_status pfw_build(const pfw_build_target *target, pfw_build_job *jobs,
                                  size_t job_count, pfw_error *error);

#endif
