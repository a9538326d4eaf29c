/* The length of the union of a group's intervals, and the most that overlap. */
#ifndef PFW_EXEC_AGGREGATE_BUSY_H
#define PFW_EXEC_AGGREGATE_BUSY_H

#include "exec/aggregate/value_log.h"
#include "sketch/intervals.h"

/* In both, scratch grows as needed. False if memory is short. */
PFW_MUST_USE bool pfw_busy_time(const pfw_value_log *log, uint32_t group, pfw_intervals *scratch,
                                unsigned threads, uint64_t *busy_ns);
PFW_MUST_USE bool pfw_busy_peak(const pfw_value_log *log, uint32_t group, pfw_intervals *scratch,
                                unsigned threads, pfw_cell *peak);

#endif
