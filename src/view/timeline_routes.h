/* The calls that the timeline makes. */
#ifndef PFW_VIEW_TIMELINE_ROUTES_H
#define PFW_VIEW_TIMELINE_ROUTES_H

#include "view/call.h"

/* Ends with a route that has no name. */
extern const pfw_api_route PFW_TIMELINE_ROUTES[];

#endif
