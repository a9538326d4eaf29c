/* What a report's selection holds of profiles and of GPU work. */
#ifndef PFW_REPORT_GPU_SELECTED_H
#define PFW_REPORT_GPU_SELECTED_H

#include "report/reporter.h"

/* Whether a selected event comes from PyTorch's profiler. */
bool pfw_selects_profile(const pfw_reporter *reporter);

/* Whether the selection goes only by place and time, so that a GPU with no selected work is idle.
 */
bool pfw_selects_all_work(const pfw_reporter *reporter);

/* A test of the GPU work that lies in the run's span. */
const pfw_expression *pfw_gpu_work_test(pfw_reporter *reporter);

/* Whether the selection has windows, as from during. */
bool pfw_selects_windows(const pfw_reporter *reporter);

/* A plan on what is selected but for those. */
pfw_plan *pfw_plan_without_windows(const pfw_reporter *reporter);

#endif
