/* What DFTracer means by a record: adds it to a parsed chunk as an event, a name or a fact. */
#ifndef PFW_TRACE_MEANING_H
#define PFW_TRACE_MEANING_H

#include "trace/meaning_state.h"

void pfw_meaning_free(pfw_meaning *meaning);

/* Returns NULL, or why the record cannot be used. */
const char *pfw_meaning_add(pfw_meaning *meaning, const pfw_members *members, pfw_parsed *parsed);

#endif
