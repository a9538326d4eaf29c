/* pfw-report's command line. */
#ifndef PFW_CLI_REPORT_REQUEST_H
#define PFW_CLI_REPORT_REQUEST_H

#include "cli/run.h"
#include "report/write.h"

typedef struct {
    pfw_report_options options;
    pfw_report_style style;
    const char *format;
    const char *output;
    bool force;
    pfw_limit limit;
    bool is_forwarded; /* as in pfw_output */
    bool has_run_per_path;
} pfw_report_request;

/* Those of every report. Its settings are a pfw_report_request. */
extern const pfw_option PFW_REPORT_OUTPUT_OPTIONS[];

/* Takes the report's name from the tool's words, chooses the format, and finds usage errors. */
PFW_MUST_USE pfw_status pfw_report_settle(pfw_report_request *request, pfw_tool *tool,
                                          pfw_error *error);

#endif
