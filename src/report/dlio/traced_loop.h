/* The shape and the times of a traced training loop, as a simulation needs them. */
#ifndef PFW_REPORT_DLIO_TRACED_LOOP_H
#define PFW_REPORT_DLIO_TRACED_LOOP_H

#include <math.h>

#include "report/dlio/rank_steps.h"
#include "stats/simulator.h"

/* Empty when zeroed. Times are seconds. */
typedef struct {
    pfw_trainers trainers;
    pfw_rank_steps steps;
    pfw_training training; /* without its sleeps */
    double seconds;        /* of the slowest rank */
    double rank_stdev;     /* of the ranks' total compute */
    size_t samples;        /* loaded by all ranks */
    size_t checkpoints;    /* by the rank with the most */
} pfw_traced_loop;

/* PFW_BAD_INPUT names the events that the trace lacks. Free the loop whatever this returns. */
PFW_MUST_USE pfw_status pfw_traced_loop_read(pfw_reporter *reporter, pfw_traced_loop *loop,
                                             pfw_error *error);
void pfw_traced_loop_free(pfw_traced_loop *loop);

static inline uint64_t pfw_bytes_each(double bytes, size_t count)
{
    return count > 0 ? (uint64_t)fmin(round(bytes / (double)count), 0x1p62) : 0;
}

#endif
