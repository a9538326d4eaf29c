/* How long each rank, with its workers, spent on each activity: lengths of unions of intervals. */
#ifndef PFW_REPORT_RANKS_UNIONS_H
#define PFW_REPORT_RANKS_UNIONS_H

#include "report/ranks/rows.h"

/* An operator does so only in a rank without a GPU. */
#define PFW_ROLES_THAT_COMPUTE (PFW_ROLES_OF_COMPUTE | PFW_ROLE(OPERATOR) | PFW_ROLE(GPU_COMPUTE))

/* Adds the columns compute, waiting, loading, io and the GPU's communication, and for the last
 * three one that ends in _exposed. They are computed once for a reporter. Exposed is the part
 * outside compute. A time is missing where the rank has no event for it. Aggregated rows add the
 * time of their calls, of which nothing tells how much is exposed. */
PFW_MUST_USE pfw_status pfw_rank_rows_unions(pfw_reporter *reporter, pfw_table *rows,
                                             pfw_error *error);

#endif
