/* Answering a call with the means of the reports. */
#ifndef PFW_VIEW_REPORTS_H
#define PFW_VIEW_REPORTS_H

#include "report/reporter.h"
#include "view/call.h"

/* Zero at first. It can serve many calls on one viewer, and the owner closes its base. */
typedef struct {
    pfw_reporter base;
    pfw_report_options options;
    pfw_call *call;
} pfw_call_reporter;

/* The maker works on the call's selection, and opens the reporter if it needs the totals. It adds
 * members to the reply, which then gets its warnings. */
PFW_MUST_USE pfw_status pfw_call_report(pfw_call_reporter *reporter, pfw_call *call,
                                        pfw_report_maker *maker, pfw_error *error);

#endif
