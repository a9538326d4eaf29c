#include "exec/threads.h"

static const char *const COLUMNS[PFW_THREAD_COLUMNS] = {"run_dir", "process", "rank",
                                                        "host",    "pid",     "tid"};

void pfw_plan_project_thread(pfw_plan *plan)
{
    for (size_t at = 0; at < PFW_THREAD_COLUMNS; at++)
        pfw_plan_project(plan, COLUMNS[at]);
}

void pfw_plan_group_by_thread(pfw_plan *plan)
{
    for (size_t at = 0; at < PFW_THREAD_COLUMNS; at++)
        pfw_plan_group_by(plan, COLUMNS[at]);
}
