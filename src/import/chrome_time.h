/* Chrome's numbers and times. */
#ifndef PFW_IMPORT_CHROME_TIME_H
#define PFW_IMPORT_CHROME_TIME_H

#include "base/bytes.h"

/* Turns a document's times into the run's, and notes what they were. */
typedef struct {
    int64_t base_ns;
    /* Kineto stamps 0 on a kernel whose time the driver did not give. With the base added, that
     * would pass for a real time, weeks before the rest. */
    bool is_zero_unset;

    bool has_zero;   /* in a document with a base */
    bool has_others; /* likewise, and so for the next */
    bool has_early;  /* a time so near 0 that 0 may be one too */
} pfw_chrome_clock;

/* Both of these read past the text, so it must lie in a buffer. The first takes only microseconds
 * of strict JSON, with no sign, up to 16 digits and up to 3 decimals. */
bool pfw_chrome_usual_time(pfw_bytes text, int64_t *time_ns);

/* A number times 10^power, which is 0 or 3, to the nearest integer, if the engine can hold that. */
bool pfw_chrome_number(pfw_bytes text, int power, int64_t *value);

/* Adds the base to a time that pfw_chrome_number gave. False if the engine cannot hold the sum. */
bool pfw_chrome_clock_place(pfw_chrome_clock *clock, int64_t *ts_ns);

static inline bool pfw_chrome_is_early(int64_t ts_ns)
{
    return ts_ns < INT64_C(3600) * 1000 * 1000 * 1000;
}

#endif
