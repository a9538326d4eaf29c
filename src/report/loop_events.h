/* The events of a training loop, by rank and role, each thread's in time order. */
#ifndef PFW_REPORT_LOOP_EVENTS_H
#define PFW_REPORT_LOOP_EVENTS_H

#include "report/draft.h"

typedef struct {
    int64_t start_ns;
    int64_t dur_ns;
    uint32_t thread;
} pfw_loop_span;

typedef PFW_ARRAY(pfw_loop_span) pfw_spans;

/* A rank, or a process without one. Only a role's lowest generation is kept, and a record that
 * was written twice is kept once. */
typedef struct {
    pfw_cell key;
    pfw_spans spans[PFW_ROLE_COMMUNICATION + 1];
    unsigned generations[PFW_ROLE_COMMUNICATION + 1];
} pfw_loop_lane;

/* Empty when zeroed. */
typedef PFW_ARRAY(pfw_loop_lane) pfw_lanes;

/* Leaves each list by thread, then start. The lanes are to be freed whatever this returns. */
PFW_MUST_USE pfw_status pfw_lanes_read(pfw_draft *draft, pfw_lanes *lanes, pfw_error *error);
void pfw_lanes_free(pfw_lanes *lanes);

/* Shortens each outer span by the inner ones that lie in it. Both are by thread, then start. */
void pfw_spans_subtract(pfw_spans *outer, const pfw_spans *inner);

void pfw_spans_sort_by_start(pfw_spans *spans);

#endif
