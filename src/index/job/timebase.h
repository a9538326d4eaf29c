/* The origin and the span of a run, from the periods of its processes. */
#ifndef PFW_INDEX_JOB_TIMEBASE_H
#define PFW_INDEX_JOB_TIMEBASE_H

#include "base/array.h"
#include "trace/process_facts.h"

typedef enum {
    PFW_PERIOD_ON_CLOCK,
    PFW_PERIOD_OTHER_CLOCK, /* stamped before 2002, in a run that has later events */
    PFW_PERIOD_STRAY,       /* among a few that lie more than a day from all others */
    PFW_PERIOD_APART,       /* counter samples that lie more than a day from the events */
} pfw_period_class;

typedef struct {
    pfw_period period;
    uint32_t process;
    bool is_of_counters;
    bool is_stamped_0;
    uint8_t period_class; /* a pfw_period_class */
} pfw_placed_period;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_placed_period) periods;
    bool is_cut_out; /* some trace declares an origin, so it holds only a part of its run */
    size_t declaring_trace;
    int64_t latest_declared_ns;
    int64_t declared_ns[2];        /* the earliest before 2002, and the earliest after */
    size_t interval_trace;         /* the last that declares what its aggregated rows cover */
    uint64_t declared_interval_ns; /* a divisor of all such; 0 if there is none */

    /* Set by pfw_timebase_settle. The first three are PFW_MISSING with no period. */
    int64_t origin_ns;
    int64_t first_ns;
    int64_t last_ns;
    int64_t interval_ns; /* what an aggregated row covers; 0 if there is none */
    uint64_t stray_events;
    pfw_placed_period first_stray;
} pfw_timebase;

/* Takes a period, an origin or an interval. Traces come one after another. False if memory is
 * short. */
bool pfw_timebase_add(pfw_timebase *timebase, uint32_t trace, uint32_t process,
                      const pfw_process_fact *fact);

/* Gives each period its class, and reorders them. */
void pfw_timebase_settle(pfw_timebase *timebase);

#endif
