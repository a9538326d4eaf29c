/* The C library's regcomp and regexec take exponential time, memory or stack on some short
 * patterns. Those are refused before it sees them. */
#ifndef PFW_QUERY_REGEX_COST_H
#define PFW_QUERY_REGEX_COST_H

#include "base/error.h"

/* PFW_USAGE if the extended regex could be costly. Faults of syntax are left to regcomp. */
PFW_MUST_USE pfw_status pfw_regex_check_cost(const char *pattern, pfw_error *error);

#endif
