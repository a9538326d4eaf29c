/* The little that must be known of every trace's processes to make sense of a run as a whole: who
 * they are, and when they ran. The catalog holds these facts, so no extent is read for them. */
#ifndef PFW_TRACE_PROCESS_FACTS_H
#define PFW_TRACE_PROCESS_FACTS_H

#include "base/wire.h"

typedef enum {
    PFW_FACT_HOST,       /* host is the hash that name is declared for */
    PFW_FACT_RANK,       /* value */
    PFW_FACT_RANK_LABEL, /* value, from a process name such as "Rank 3" */
    PFW_FACT_PARENT,     /* value is its pid */
    PFW_FACT_ORIGIN,     /* value is the origin of the run that this trace was cut from */
    PFW_FACT_UNIT,       /* power */
    /* Events were read in units of power, with no declaration. value is one of their stamps. */
    PFW_FACT_ASSUMED_UNIT,
    PFW_FACT_PERIOD, /* events with no gap of over a day between them */
    PFW_FACT_KIND_COUNT
} pfw_process_fact_kind;

enum {
    PFW_FACT_OF_COUNTERS = 1 << 0,
    PFW_FACT_HAS_START = 1 << 1,      /* the period holds the tracer's start event */
    PFW_FACT_HAS_LOOP = 1 << 2,       /* it holds the span of a whole training loop */
    PFW_FACT_WRITTEN_BY_PFW = 1 << 3, /* the unit's record is an import's or an export's */
    PFW_FACT_OF_INTERVAL =
        1 << 4, /* in place of the origin, what that run's aggregated rows cover */
    /* In place of a host, name is the value of a record of trace/input_problems.h. */
    PFW_FACT_OF_INPUT_PROBLEM = 1 << 5,
    PFW_FACT_STAMPED_0 = 1 << 6, /* every event of the period starts at 0 */
};

typedef struct {
    int64_t first_ns; /* the earliest start */
    int64_t last_ns;  /* the latest start or end */
    uint64_t events;
    /* The greatest common divisor of the starts of its aggregated rows; 0 without any. */
    uint64_t grid_ns;
} pfw_period;

/* Members that its kind does not use are zero. */
typedef struct {
    pfw_process_fact_kind kind;
    int64_t pid;    /* or PFW_MISSING */
    pfw_bytes host; /* a reference */
    unsigned flags;
    int power;
    int64_t value;
    pfw_bytes name;
    pfw_period period;
} pfw_process_fact;

/* previous is the fact before it in the list, zeroed for the first; NULL writes it in full. */
void pfw_process_fact_put(pfw_buffer *out, const pfw_process_fact *fact,
                          const pfw_process_fact *previous);

/* On entry *fact is the previous one. False at the end of the list, or if the cursor fails. */
bool pfw_process_fact_next(pfw_wire *in, pfw_process_fact *fact);

void pfw_period_merge(pfw_period *into, pfw_period more);

#endif
