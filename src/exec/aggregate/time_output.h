/* From groups with measures to the rows that were asked for, with a row for each bucket that
 * events only cover. */
#ifndef PFW_EXEC_AGGREGATE_TIME_OUTPUT_H
#define PFW_EXEC_AGGREGATE_TIME_OUTPUT_H

#include "exec/aggregate/measures.h"

/* Its input has the keys and the calls of measured: the other calls of asked, in their order, and
 * then measures. With buckets it comes in order, by the other keys and then by bucket. It pushes
 * to what follows the aggregate, and its finish corrects the stats' groups. All must outlive it.
 * NULL if memory is short. */
pfw_operator *pfw_time_output_open(const pfw_operator *aggregate, const pfw_grouping *asked,
                                   const pfw_grouping *measured, const pfw_time_axis *axis);

#endif
