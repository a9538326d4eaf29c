/* What DFTracer's records say of names and processes. Each call adds that to the parsed chunk. */
#ifndef PFW_TRACE_METADATA_H
#define PFW_TRACE_METADATA_H

#include "trace/meaning_state.h"

/* The reference to a record's host, until the next call. It overwrites other. */
pfw_bytes pfw_metadata_host(pfw_meaning *meaning, const pfw_members *members);

/* Takes a metadata record. Returns NULL, or why it cannot be used. */
const char *pfw_metadata_add(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed);

/* Takes the tracer's start event. */
void pfw_metadata_add_parent(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed);

/* The power of an event's time unit: as declared so far, or else as assumed. */
int pfw_metadata_unit(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed);

#endif
