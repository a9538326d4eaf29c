/* What the readers of events and of metadata records share. */
#ifndef PFW_TRACE_MEANING_STATE_H
#define PFW_TRACE_MEANING_STATE_H

#include "trace/calls.h"
#include "trace/parsed.h"

/* Working memory, and what the last event came to. Empty when zeroed. */
typedef struct {
    pfw_row row;
    int64_t unit_ns;
    pfw_call_type call;
    bool gave_fact;
    PFW_ARRAY(uint32_t) columns; /* by node, as in pfw_row_arguments */
    pfw_buffer name;             /* these four are for unescaped texts */
    pfw_buffer cat;
    pfw_buffer value;
    pfw_buffer other;
    pfw_buffer reference;
    pfw_buffer series_key;
} pfw_meaning;

#endif
