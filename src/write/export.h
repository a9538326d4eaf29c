/* The formats that are traces themselves: chrome and pfw. */
#ifndef PFW_WRITE_EXPORT_H
#define PFW_WRITE_EXPORT_H

#include "write/output_stream.h"

/* Runs the plan into the stream, which is left to be finished. Each file declares what its
 * events need before the first that needs it. */
PFW_MUST_USE pfw_status pfw_export_answer(const pfw_output *output, pfw_output_stream *stream,
                                          pfw_run *run, const pfw_plan *plan,
                                          pfw_query_stats *stats, pfw_error *error);

#endif
