#include "view/timeline_routes.h"

const pfw_api_route PFW_TIMELINE_ROUTES[] = {
    {"run", pfw_answer_run, {NULL}},
    {"timeline", pfw_answer_timeline, {PFW_DRAWING, "tracks", "version"}},
    {0},
};
