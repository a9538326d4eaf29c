/* The calls that the timeline makes. */
#ifndef PFW_VIEW_TIMELINE_ROUTES_H
#define PFW_VIEW_TIMELINE_ROUTES_H

#include "view/call.h"

pfw_call_handler pfw_answer_cpus;
pfw_call_handler pfw_answer_periods;
pfw_call_handler pfw_answer_period;

/* Ends with a route that has no name. */
extern const pfw_api_route PFW_TIMELINE_ROUTES[];

#endif
