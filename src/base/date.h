/* Dates as people type them. */
#ifndef PFW_BASE_DATE_H
#define PFW_BASE_DATE_H

#include "base/error.h"

/* The start of 2002. Earlier stamps count from a boot, or from the start of the program. */
#define PFW_FIRST_DATED_NS INT64_C(1009843200000000000)

/* Whether the text starts as a date does, and so is no number. */
bool pfw_looks_like_date(pfw_bytes text);

/* Reads ISO 8601 into nanoseconds since 1970: 2027-01-02, then perhaps a T or a space and 07:21,
 * 07:21:14 or 07:21:14.5, and then perhaps Z, +01 or +01:00. With no zone it is local time. */
PFW_MUST_USE pfw_status pfw_date_parse(pfw_bytes text, int64_t *time_ns, pfw_error *error);

#endif
