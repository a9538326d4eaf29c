/* What aggregated rows cannot tell a grouped request. It depends only on their series' flags, so
 * summaries and rows agree on it. */
#ifndef PFW_EXEC_CAVEATS_H
#define PFW_EXEC_CAVEATS_H

#include "exec/request.h"

enum {
    PFW_CAVEAT_ESTIMATED = 1 << 0, /* some figure counts the calls at their row's mean */
    PFW_CAVEAT_LEFT_OUT = 1 << 1,  /* some figure does not count them */
    PFW_CAVEAT_DROPPED = 1 << 2,   /* they belong to no group, so none does */
};

/* Both give 0 for a series that is not aggregated. */
unsigned pfw_caveats_of_column(const pfw_request *request, size_t column, unsigned flags);
unsigned pfw_caveats_of_series(const pfw_request *request, unsigned flags);

#endif
