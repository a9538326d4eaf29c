/* The time unit of each process of one trace, at some point in it. */
#ifndef PFW_TRACE_TIME_UNITS_H
#define PFW_TRACE_TIME_UNITS_H

#include <pthread.h>

#include "base/date.h"
#include "base/dictionary.h"
#include "base/wire.h"

#define PFW_DAY_NS (INT64_C(86400) * 1000000000)

/* A unit is 10^power nanoseconds. */
enum {
    PFW_MICROSECOND_POWER = 3,
    PFW_SECOND_POWER = 9
};

typedef struct {
    int64_t pid; /* PFW_MISSING for records without one */
    int power;
    bool is_declared; /* by this trace; else it is assumed */
} pfw_time_unit;

/* Empty when zeroed. */
typedef struct pfw_time_units {
    pfw_dictionary pids;
    PFW_ARRAY(pfw_time_unit) by_id;
    /* May be NULL. What holds for the processes that have no unit here, read under its lock. */
    const struct pfw_time_units *earlier;
    pthread_mutex_t *earlier_lock;
} pfw_time_units;

void pfw_time_units_clear(pfw_time_units *units);
void pfw_time_units_free(pfw_time_units *units);

/* The power for a time_metric such as "NS", or -1. */
int pfw_time_unit_named(pfw_bytes name);

/* The power for a process that has none, by one of its stamps: microseconds, unless the stamp is a
 * date only in nanoseconds. */
int pfw_time_unit_fitting(int64_t stamp);

/* False if the process has none. */
bool pfw_time_units_get(const pfw_time_units *units, int64_t pid, pfw_time_unit *unit);

/* These return false if memory is short. A stored list of units is just those, end to end. */
bool pfw_time_units_set(pfw_time_units *units, pfw_time_unit unit);
bool pfw_time_units_read(pfw_time_units *units, pfw_wire *in);

void pfw_time_unit_put(pfw_buffer *out, pfw_time_unit unit);

#endif
