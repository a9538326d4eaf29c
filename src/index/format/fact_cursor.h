/* Goes through the process facts of all of a trace's extents. */
#ifndef PFW_INDEX_FORMAT_FACT_CURSOR_H
#define PFW_INDEX_FORMAT_FACT_CURSOR_H

#include "index/format/record.h"
#include "trace/process_facts.h"

/* Ready when zeroed but for the record. */
typedef struct {
    const pfw_trace_record *record;
    size_t next_extent;
    pfw_wire rest;
    pfw_process_fact fact;
} pfw_fact_cursor;

/* Sets the cursor's fact. False when none is left. */
static inline bool pfw_fact_cursor_next(pfw_fact_cursor *cursor)
{
    while (!pfw_process_fact_next(&cursor->rest, &cursor->fact)) {
        if (cursor->next_extent == cursor->record->extent_count)
            return false;
        cursor->rest = pfw_wire_over(cursor->record->extents[cursor->next_extent++].processes);
        cursor->fact = (pfw_process_fact){0};
    }
    return true;
}

#endif
