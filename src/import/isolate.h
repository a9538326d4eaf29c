/* Babeltrace and libtracecmd trust their input, and a damaged file can crash them. In a process of
 * their own, that becomes an ordinary failure. */
#ifndef PFW_IMPORT_ISOLATE_H
#define PFW_IMPORT_ISOLATE_H

#include "pfw/common.h"

typedef pfw_status pfw_isolated_work(const void *context, void *result, pfw_error *error);

/* Runs the work in a child, and brings back its status, its error and result_size bytes. path and
 * library are for the message after a crash. */
PFW_MUST_USE pfw_status pfw_isolate(pfw_isolated_work *work, const void *context, void *result,
                                    size_t result_size, const char *path, const char *library,
                                    pfw_error *error);

#endif
