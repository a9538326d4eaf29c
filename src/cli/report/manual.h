/* The help of pfw-report: the list of reports or, once one is named, that report's own. */
#ifndef PFW_CLI_REPORT_MANUAL_H
#define PFW_CLI_REPORT_MANUAL_H

#include "cli/report/request.h"

enum {
    PFW_MOST_REPORT_OPTIONS = 64 /* with the entry that ends them */
};

/* The manual points into the other members, so this must not move once it is filled. */
typedef struct {
    pfw_manual manual;
    /* Their settings are a pfw_report_request. Those of other reports are hidden, but still parsed,
     * so that the error can say which report takes one. */
    pfw_option options[PFW_MOST_REPORT_OPTIONS];
    const char *common_options[PFW_MOST_REPORT_OPTIONS];
    pfw_buffer usage;
    pfw_buffer about;
    pfw_buffer examples;
} pfw_report_manual;

/* Fills a zeroed one, for the first report that the arguments name. The invocation is what precedes
 * a report's name: "pfw-report" or "pfw-mpi report". */
PFW_MUST_USE pfw_status pfw_report_manual_fill(pfw_report_manual *help, const char *tool_name,
                                               const char *invocation, char *const *arguments,
                                               pfw_error *error);

void pfw_report_manual_free(pfw_report_manual *help);

#endif
