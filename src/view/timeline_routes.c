#include "view/timeline_routes.h"

const pfw_api_route PFW_TIMELINE_ROUTES[] = {
    {"run", pfw_answer_run, {NULL}},
    {"timeline", pfw_answer_timeline, {PFW_DRAWING, "tracks", "version", "rough", "summary"}},
    {"cpus", pfw_answer_cpus, {PFW_DRAWING, "cpus", "estimate"}},
    {"periods", pfw_answer_periods, {"from", "to", "columns", "track", "version"}},
    {"period", pfw_answer_period, {"track", "version", "kind", "go", "at"}},
    {0},
};
