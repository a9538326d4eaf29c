/* Which events mark epochs and steps, and a scan of the whole run for them. */
#ifndef PFW_CONTEXT_PERIOD_SPANS_H
#define PFW_CONTEXT_PERIOD_SPANS_H

#include "context/period_list.h"
#include "scan/scan.h"

/* A rank with its workers, or else one process. */
typedef struct {
    pfw_cell run_dir;
    pfw_cell rank;
    pfw_cell host; /* missing if there is a rank, as is the pid */
    pfw_cell pid;
} pfw_span_owner;

pfw_span_owner pfw_span_owner_of(const pfw_resolved_series *series);

/* One owner's, sorted, and of one generation of names: the lowest that it has. */
typedef struct {
    pfw_numbered_spans spans;
    pfw_numbered_spans waits;    /* for a batch, with which a step begins */
    pfw_numbered_spans computes; /* of DLIO, whose last step of an epoch may have nothing else */
    unsigned generation;
    unsigned aggregated_generations; /* a bit for each of which some spans are in aggregated rows */
} pfw_owned_spans;

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary owners;
    PFW_ARRAY(pfw_owned_spans) owned; /* by the owner's id */
} pfw_period_spans;

typedef struct {
    pfw_field_id marks;  /* PFW_FIELD_EPOCH or PFW_FIELD_STEP: which spans are wanted */
    pfw_field_id number; /* one of the same: which of their arguments */
    /* May be NULL. The earliest start that is wanted of an owner. Called on any thread. */
    int64_t (*wanted_from)(const void *context, pfw_span_owner owner);
    const void *context;
} pfw_span_search;

/* Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_period_spans_find(pfw_period_spans *found, pfw_run *run,
                                              const pfw_span_search *search, pfw_error *error);
void pfw_period_spans_free(pfw_period_spans *found);

#endif
