/* The statistics of one series in one chunk, group or extent. */
#ifndef PFW_INDEX_FORMAT_ENTRY_H
#define PFW_INDEX_FORMAT_ENTRY_H

#include "index/format/record.h"
#include "sketch/moments.h"

/* Members that the series' flags rule out are zero. Those of dur and size are over calls. */
typedef struct {
    uint32_t series;
    uint64_t rows;
    uint64_t calls;
    pfw_bounds tid;
    pfw_bounds ts;
    int64_t last_end; /* an instant or an aggregated row ends where it starts */
    pfw_bounds dur;
    pfw_bounds size;
    pfw_wide dur_sum;
    pfw_wide size_sum;
    pfw_squares dur_squares;
} pfw_entry;

/* What is known of the events that have one value in some column, beside their number. */
typedef enum {
    PFW_TOTALLED_DUR_SUM,
    PFW_TOTALLED_DUR_MOST,
    PFW_TOTALLED_SIZE_SUM,
    PFW_TOTALLED_COUNT,
} pfw_totalled;

#endif
