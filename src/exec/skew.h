/* How far the clocks of a run's hosts are apart, from the collectives that they share. */
#ifndef PFW_EXEC_SKEW_H
#define PFW_EXEC_SKEW_H

#include "base/array.h"
#include "base/buffer.h"
#include "pfw/run.h"

typedef struct {
    pfw_cell host;
    size_t collectives; /* that were compared; with 0, nothing is known of this host */
    /* To be added to the host's times as they now are. It is rounded, and 0
     * where the collectives show no difference. */
    int64_t shift_ns;
    int64_t uncertainty_ns; /* how far apart the ends of a collective usually stay */
    bool is_skewed;         /* its collectives end before their partners start, or the reverse */
} pfw_host_skew;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_host_skew) hosts; /* those with collectives but the reference, by name */
    pfw_cell reference;             /* the host whose clock is the median; missing with no hosts */
    size_t skewed_hosts;
    size_t unknown_hosts;
    const char *obstacle; /* why no two hosts could be compared, as a clause; else NULL */
} pfw_skew;

/* Of the whole run, whatever a question selects. Free it after a failure too. */
PFW_MUST_USE pfw_status pfw_skew_estimate(pfw_skew *skew, pfw_run *run, pfw_error *error);
void pfw_skew_free(pfw_skew *skew);

/* Adds "node02=-800ms", which corrects the host's recorded times. */
void pfw_skew_write_shift(pfw_buffer *out, pfw_run *run, const pfw_host_skew *host);

#endif
