/* What DFTracer means by a record: adds it to a batch as an event, a name or a fact. */
#ifndef PFW_TRACE_MEANING_H
#define PFW_TRACE_MEANING_H

#include "trace/batch.h"
#include "trace/members.h"

/* How a call's bytes follow from its arguments. */
typedef enum {
    PFW_TRANSFER_NONE,
    PFW_TRANSFER_BYTES, /* ret */
    PFW_TRANSFER_ITEMS, /* ret times size */
} pfw_transfer;

pfw_transfer pfw_transfer_of(pfw_bytes cat, pfw_bytes name);

/* Working memory, and what the last event came to. Empty when zeroed. */
typedef struct {
    pfw_row row;
    int64_t unit_ns;
    pfw_transfer transfer;
    bool gave_fact;
    PFW_ARRAY(pfw_argument_place) places; /* by node */
    pfw_buffer texts[4];
    pfw_buffer reference;
    pfw_buffer series_key;
} pfw_meaning;

void pfw_meaning_free(pfw_meaning *meaning);

/* Returns NULL, or why the record cannot be used. */
const char *pfw_meaning_add(pfw_meaning *meaning, const pfw_members *members, pfw_batch *batch);

/* Whether the events of a category are calls of the C library. */
bool pfw_is_call_category(pfw_bytes cat);

/* The name of such a call without a final "64". */
pfw_bytes pfw_call_stem(pfw_bytes name);

#endif
