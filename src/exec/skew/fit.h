/* The difference of two hosts' clocks, from their collectives.
 *
 * No process leaves a collective before its partners have entered it, so each pair of calls bounds
 * the difference, and the pairs' ends estimate it. Traces do not say which calls are partners, so a
 * pairing counts only if one difference suits nearly all its pairs. */
#ifndef PFW_EXEC_SKEW_FIT_H
#define PFW_EXEC_SKEW_FIT_H

#include "exec/skew/collectives.h"

/* Shifts are what is to be added to the host's times. */
typedef struct {
    size_t pairs; /* that the shift suits; with 0, nothing is known */
    int64_t shift_ns;
    int64_t least_ns; /* the shifts that those pairs allow */
    int64_t most_ns;
    int64_t spread_ns; /* the median distance of partners' ends after the shift */
    bool needs_shift;  /* without one, many a call ends before its partner starts */
} pfw_skew_fit;

pfw_skew_fit pfw_skew_fit_hosts(const pfw_host_collectives *host,
                                const pfw_host_collectives *reference);

#endif
