/* What the reports that show a fitted model share. */
#ifndef PFW_REPORT_FIT_H
#define PFW_REPORT_FIT_H

#include "report/reporter.h"
#include "stats/fit.h"

/* "shape=2.5 scale=1200". */
const char *pfw_model_describe(pfw_reporter *reporter, const pfw_model *model);

#endif
