/* Babeltrace and libtracecmd trust their input, and a damaged file can crash them. In a process of
 * their own, that becomes an ordinary failure. */
#ifndef PFW_IMPORT_ISOLATE_H
#define PFW_IMPORT_ISOLATE_H

#include "pfw/run.h"

typedef pfw_status pfw_isolated_work(const void *context, void *result, pfw_error *error);

/* Runs the work in a child, and brings back its status, its error and result_size bytes. path and
 * library are for the message after a crash. The child is killed if the run, which may be NULL, is
 * cancelled. */
PFW_MUST_USE pfw_status pfw_isolate(pfw_isolated_work *work, const void *context, void *result,
                                    size_t result_size, const char *path, const char *library,
                                    const pfw_run_options *run, pfw_error *error);

#endif
