/* Telling the caller what is worth a line. */
#ifndef PFW_BASE_NOTICE_H
#define PFW_BASE_NOTICE_H

#include "base/error.h"
#include "pfw/run.h"

void pfw_notice(const pfw_run_options *options, const char *format, ...) PFW_PRINTF(2);

#endif
