/* Finds the program and the command of each process, in the run's start events. */
#ifndef PFW_CONTEXT_STARTS_H
#define PFW_CONTEXT_STARTS_H

#include "pfw/run.h"

/* Call it before a scan that has either field. The first call scans the run, which keeps the result
 * (model/programs.h) until it recovers. */
PFW_MUST_USE pfw_status pfw_starts_find(pfw_run *run, pfw_error *error);

#endif
