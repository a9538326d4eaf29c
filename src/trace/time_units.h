/* The time unit of each process of one trace, at some point in it. Empty when zeroed. */
#ifndef PFW_TRACE_TIME_UNITS_H
#define PFW_TRACE_TIME_UNITS_H

#include "base/array.h"
#include "base/wire.h"

/* A unit is 10^power nanoseconds. */
enum {
    PFW_MICROSECOND_POWER = 3,
    PFW_SECOND_POWER = 9
};

typedef struct {
    int64_t pid; /* PFW_MISSING for records without one */
    int power;
} pfw_time_unit;

typedef struct {
    PFW_ARRAY(pfw_time_unit) by_pid; /* sorted; microseconds need no entry */
} pfw_time_units;

/* The power for a time_metric such as "NS", or -1. */
int pfw_time_unit_named(pfw_bytes name);

int pfw_time_units_get(const pfw_time_units *units, int64_t pid);

/* These return false if memory is short. */
bool pfw_time_units_set(pfw_time_units *units, pfw_time_unit unit);
bool pfw_time_units_copy(pfw_time_units *into, const pfw_time_units *from);
bool pfw_time_units_read(pfw_time_units *units, pfw_cursor *in);

void pfw_time_units_write(const pfw_time_units *units, pfw_buffer *out);

#endif
