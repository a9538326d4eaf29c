/* The system's clocks, in nanoseconds. */
#ifndef PFW_BASE_CLOCK_H
#define PFW_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

enum {
    PFW_MICROSECOND_NS = 1000,
    PFW_SECOND_NS = 1000000000
};

/* Wraps around rather than overflows, because a file can be dated any year. */
static inline int64_t pfw_timespec_ns(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * PFW_SECOND_NS + (uint64_t)time.tv_nsec);
}

static inline int64_t pfw_read_clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return pfw_timespec_ns(now);
}

/* Never goes back, so it measures how long something takes. */
static inline int64_t pfw_clock_ns(void)
{
    return pfw_read_clock_ns(CLOCK_MONOTONIC);
}

/* The clock that dates files. */
static inline int64_t pfw_wall_clock_ns(void)
{
    return pfw_read_clock_ns(CLOCK_REALTIME);
}

#endif
