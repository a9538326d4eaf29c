/* The fields of an ftrace record, as arguments. */
#ifndef PFW_IMPORT_FTRACE_FIELDS_H
#define PFW_IMPORT_FTRACE_FIELDS_H

#include <trace-cmd.h>

#include "base/buffer.h"

/* Appends each field that lies within the record. scratch is overwritten. */
void pfw_ftrace_write_fields(pfw_buffer *arguments, struct tep_event *event,
                             struct tep_record *record, struct trace_seq *scratch);

#endif
