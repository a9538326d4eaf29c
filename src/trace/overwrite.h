/* What an output may replace: never an input, and a trace only if pfw wrote it or the user insists.
 * A trace is a file of any format that pfw reads, by its name or by its contents. */
#ifndef PFW_TRACE_OVERWRITE_H
#define PFW_TRACE_OVERWRITE_H

#include "base/dictionary.h"
#include "trace/export_check.h"
#include "trace/listing.h"

#define PFW_FOREIGN_TRACE "%s is a trace that pfw did not write, or has changed since"
#define PFW_FOREIGN_TRACE_ADVICE PFW_FOREIGN_TRACE "; --force replaces it"

/* The files that a command reads, under any of their names. Empty when zeroed. */
typedef struct {
    pfw_dictionary identities;
} pfw_input_set;

/* A file that does not exist is left out. */
PFW_MUST_USE pfw_status pfw_input_set_add(pfw_input_set *inputs, const char *path,
                                          pfw_error *error);
PFW_MUST_USE pfw_status pfw_input_set_add_identity(pfw_input_set *inputs, pfw_identity file,
                                                   pfw_error *error);
bool pfw_input_set_has(const pfw_input_set *inputs, const char *path);
void pfw_input_set_free(pfw_input_set *inputs);

/* Whether the file has pfw's mark (base/output_mark.h) or, as a copy of an export would, lacks it
 * and is one whole export. */
bool pfw_is_own_output(const char *path);

/* Whether an output to this path would replace a trace that is not pfw's own. */
bool pfw_is_foreign_trace(const char *path);

/* Of the stored bytes; never 0. It is 0 for what is empty, unreadable or no regular file. */
uint64_t pfw_file_hash(const char *path);

#endif
