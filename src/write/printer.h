/* The formats that print an answer's rows as they are: table, lines, json, csv and tsv. */
#ifndef PFW_WRITE_PRINTER_H
#define PFW_WRITE_PRINTER_H

#include "write/output_stream.h"

/* Runs the plan into the stream, which is left to be finished. */
PFW_MUST_USE pfw_status pfw_print_answer(const pfw_output *output, pfw_output_stream *stream,
                                         pfw_run *run, const pfw_plan *plan, pfw_query_stats *stats,
                                         pfw_error *error);

#endif
