/* Turns traces of other formats into DFTracer traces in nanoseconds. */
#ifndef PFW_IMPORT_IMPORT_H
#define PFW_IMPORT_IMPORT_H

#include "import/options.h"

/* Converts the files named, and those under the folders named, into traces in the folder. After a
 * failure the folder is as it was. Call it from a process with one thread: it may fork. Interrupts
 * are delayed meanwhile, so the run's cancelled should be pfw_interrupt_is_pending. */
PFW_MUST_USE pfw_status pfw_import(const char *const *paths, size_t path_count,
                                   const pfw_import_options *options, pfw_error *error);

#endif
