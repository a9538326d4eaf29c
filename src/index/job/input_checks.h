/* The problems that converted traces remember of their inputs. */
#ifndef PFW_INDEX_JOB_INPUT_CHECKS_H
#define PFW_INDEX_JOB_INPUT_CHECKS_H

#include "base/buffer.h"
#include "index/format/record.h"

/* Appends them to an overview. */
void pfw_check_inputs(const pfw_indexed_trace *traces, size_t trace_count, pfw_buffer *out);

#endif
