/* A series is the events that share a name, a category, a process, a time unit and these flags.
 * Whatever depends only on those is decided once a series, not once an event. */
#ifndef PFW_TRACE_SERIES_H
#define PFW_TRACE_SERIES_H

#include "base/wire.h"

enum {
    PFW_SERIES_AGGREGATED = 1 << 0,
    PFW_SERIES_COUNTER = 1 << 1,
    PFW_SERIES_HAS_DUR = 1 << 2,
    PFW_SERIES_HAS_SIZE = 1 << 3,
    PFW_SERIES_HAS_FILE = 1 << 4,
    PFW_SERIES_HAS_TID = 1 << 5,
    PFW_SERIES_HAS_PID = 1 << 6,
    PFW_SERIES_HAS_CAT = 1 << 7,
    PFW_SERIES_ROUGH_SIZE = 1 << 8, /* aggregated rows whose record does not fix their bytes */
    PFW_SERIES_QUOTED = 1 << 9,     /* id and ts are strings, as up to DFTracer 1.0.4 */
    /* Never stored. A scan that asks for the unit sets it: see model/nesting_order.h. */
    PFW_SERIES_OUTER_FIRST = 1 << 15,
};

/* A reference is how a trace names a file or a host: one of these marks, then the recorded text.
 * It is empty if there is none. */
enum {
    PFW_REFERENCE_HASH = '#',
    PFW_REFERENCE_PLAIN = '='
};

typedef struct {
    unsigned flags;
    int64_t pid;
    int64_t unit_ns;
    pfw_bytes cat;
    pfw_bytes name;
    pfw_bytes host; /* a reference */
} pfw_series;

/* Equal series have equal bytes. What is read points into the cursor's bytes. */
void pfw_series_put(pfw_buffer *out, const pfw_series *series);
void pfw_series_get(pfw_wire *in, pfw_series *series);

/* What an aggregated row says of one quantity over its calls. */
typedef struct {
    int64_t sum;
    int64_t least;
    int64_t most;
} pfw_spread;

typedef struct {
    int64_t calls; /* at least 1 */
    pfw_spread dur;
    pfw_spread size;
} pfw_aggregated;

static inline int64_t *pfw_aggregated_member(pfw_aggregated *row, size_t number)
{
    int64_t *members[] = {&row->calls,    &row->dur.sum,    &row->dur.least, &row->dur.most,
                          &row->size.sum, &row->size.least, &row->size.most};

    return members[number];
}

/* Rounded half up; calls is at least 1. */
static inline int64_t pfw_spread_mean(int64_t sum, int64_t calls)
{
    int64_t rest = sum % calls;

    return sum / calls + (2 * rest >= calls) - (2 * rest < -calls);
}

#endif
