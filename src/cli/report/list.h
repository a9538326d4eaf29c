/* The reports as the command line presents them. It needs none of their code, so `pfw` links it. */
#ifndef PFW_CLI_REPORT_LIST_H
#define PFW_CLI_REPORT_LIST_H

#include "base/buffer.h"

/* Both are in the order of pfw_report_name. The names end in NULL. */
extern const char *const PFW_REPORT_NAMES[];
extern const char *const PFW_REPORT_PURPOSES[];

/* Appends a line for each report. */
void pfw_report_list_describe(pfw_buffer *out);

#endif
