/* Quantities as people read them. Each result is a value, so it can be used inside one call:
 * printf("%s", pfw_human_bytes(size).text). */
#ifndef PFW_BASE_HUMAN_H
#define PFW_BASE_HUMAN_H

#include "pfw/common.h"

typedef struct {
    char text[48];
} pfw_human;

/* To three significant digits, and without decimals where the value is a whole number of units. */
pfw_human pfw_human_time(double nanoseconds);           /* 850 ns, 5 us, 12.3 ms, 25.0 min */
pfw_human pfw_human_bytes(double bytes);                /* 512 B, 64 KiB, 1.50 GiB */
pfw_human pfw_human_bandwidth(double bytes_per_second); /* 1.50 GiB/s */
pfw_human pfw_human_real(double value);                 /* 0.0123, 12.3, 12,346, 1.23e-09 */

/* Exactly: 11,912,345. */
pfw_human pfw_human_count(int64_t count);

#endif
