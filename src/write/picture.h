/* The formats that draw an answer by bucket: chart and svg. They hold all of its rows. */
#ifndef PFW_WRITE_PICTURE_H
#define PFW_WRITE_PICTURE_H

#include "write/output_stream.h"

/* Runs the plan into the stream, which is left to be finished. */
PFW_MUST_USE pfw_status pfw_draw_answer(const pfw_output *output, pfw_output_stream *stream,
                                        pfw_run *run, const pfw_plan *plan, pfw_query_stats *stats,
                                        pfw_error *error);

#endif
