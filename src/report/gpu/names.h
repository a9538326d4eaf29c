/* People get the names of kernels without templates and parameters, and programs whole. */
#ifndef PFW_REPORT_GPU_NAMES_H
#define PFW_REPORT_GPU_NAMES_H

#include "report/result.h"

/* Shortens the column name of each section: in the rows whose cat is GPU work or, if its spec says
 * so, in all. False if memory is short. */
PFW_MUST_USE bool pfw_shorten_kernel_names(pfw_result *result);

#endif
