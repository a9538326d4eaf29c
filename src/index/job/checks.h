/* Checks that a run is one whole job on one clock, and writes its overview. */
#ifndef PFW_INDEX_JOB_CHECKS_H
#define PFW_INDEX_JOB_CHECKS_H

#include "index/format/overview.h"
#include "index/format/record.h"
#include "index/job/shifts.h"

/* Makes the overview in storage, and sets the identities of each trace's record. is_whole says that
 * the traces are all of their folders', so that an absent rank is a problem. */
PFW_MUST_USE pfw_status pfw_overview_make(const pfw_indexed_trace *traces, size_t trace_count,
                                          bool is_whole, pfw_arena *storage, pfw_bytes *overview,
                                          pfw_error *error);

/* The overview that the traces would have with their times moved. It applies the shifts, and leaves
 * the records alone. */
PFW_MUST_USE pfw_status pfw_overview_make_shifted(const pfw_indexed_trace *traces,
                                                  size_t trace_count, bool is_whole,
                                                  pfw_shifts *shifts, pfw_arena *storage,
                                                  pfw_bytes *overview, pfw_error *error);

#endif
