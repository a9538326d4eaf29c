/* The shape and the times of a traced training loop, as a simulation needs them. */
#ifndef PFW_REPORT_DLIO_TRACED_LOOP_H
#define PFW_REPORT_DLIO_TRACED_LOOP_H

#include "report/reporter.h"
#include "stats/simulator.h"

/* Empty when zeroed. Times are seconds. */
typedef struct {
    pfw_training training; /* without its sleeps; the reads are in the reporter's scratch */
    pfw_course course;
    pfw_sample compute;
    pfw_sample preprocess;
    size_t samples;      /* loaded by all ranks */
    size_t captures;     /* by the rank with the most */
    size_t all_captures; /* by all */
    size_t capturing_ranks;
    bool has_epochs;
} pfw_traced_loop;

/* PFW_BAD_INPUT names the events that the trace lacks. Free the loop whatever this returns. */
PFW_MUST_USE pfw_status pfw_traced_loop_read(pfw_reporter *reporter, pfw_traced_loop *loop,
                                             pfw_error *error);
void pfw_traced_loop_free(pfw_traced_loop *loop);

#endif
