/* Finds the exports that hold events which other traces of their folder hold too. An export knows
 * only that it is one, so this goes by the hosts, pids, times, counts and names of the events. */
#ifndef PFW_INDEX_JOB_OVERLAPS_H
#define PFW_INDEX_JOB_OVERLAPS_H

#include "index/job/processes.h"

typedef struct {
    size_t trace;
    size_t other;   /* one that has some of the same events, or may have */
    bool is_repeat; /* traces that are no exports account for all of its events */
} pfw_export_overlap;

typedef PFW_ARRAY(pfw_export_overlap) pfw_export_overlaps;

bool pfw_trace_is_export(const pfw_trace_record *record);

/* Takes processes that are read and not yet settled, and adds the exports in trace order. False if
 * memory is short. */
bool pfw_export_overlaps_find(const pfw_processes *processes, pfw_export_overlaps *found);

#endif
