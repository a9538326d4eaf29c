/* The events of a training loop, by rank and role, each thread's in time order. */
#ifndef PFW_REPORT_DLIO_LOOP_EVENTS_H
#define PFW_REPORT_DLIO_LOOP_EVENTS_H

#include "report/reporter.h"

typedef struct {
    int64_t start_ns;
    int64_t dur_ns;
    uint32_t thread;
    uint32_t tick_ns;
} pfw_loop_span;

typedef PFW_ARRAY(pfw_loop_span) pfw_spans;

/* A rank, or a process without one. Only a role's lowest generation is kept, and a record that
 * was written twice is kept once. */
typedef struct {
    pfw_cell key;
    pfw_spans spans[PFW_ROLE_COMMUNICATION + 1];
    unsigned generations[PFW_ROLE_COMMUNICATION + 1];
} pfw_loop_rank;

/* Empty when zeroed. */
typedef PFW_ARRAY(pfw_loop_rank) pfw_loop_ranks;

/* Leaves each list by thread, then start. The ranks are to be freed whatever this returns. */
PFW_MUST_USE pfw_status pfw_loop_ranks_read(pfw_reporter *reporter, pfw_loop_ranks *ranks,
                                            pfw_error *error);
void pfw_loop_ranks_free(pfw_loop_ranks *ranks);

/* Shortens each outer span by the inner ones that it holds. Both are by thread, then start. */
void pfw_spans_subtract(pfw_spans *outer, const pfw_spans *inner);

void pfw_spans_sort_by_start(pfw_spans *spans);

#endif
