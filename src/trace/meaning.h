/* What DFTracer means by a record: adds it to a parsed chunk as an event, a name or a fact. */
#ifndef PFW_TRACE_MEANING_H
#define PFW_TRACE_MEANING_H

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

void pfw_meaning_free(pfw_meaning *meaning);

/* The reference to a record's host, until the next call. It overwrites other. */
pfw_bytes pfw_meaning_host(pfw_meaning *meaning, const pfw_members *members);

/* Returns NULL, or why the record cannot be used. */
const char *pfw_meaning_add(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed);

#endif
