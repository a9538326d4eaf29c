/* The calls that the page can make. */
#ifndef PFW_VIEW_API_H
#define PFW_VIEW_API_H

#include "view/call.h"

/* By the part of its path after /api/, among this layer's and the caller's own, which end with one
 * that has no name. */
PFW_MUST_USE pfw_status pfw_route_find(const pfw_api_route *own, const char *name,
                                       const pfw_api_route **route, pfw_error *error);

/* Leaves a reply in the call. One at a time on a viewer. */
PFW_MUST_USE pfw_status pfw_route_answer(const pfw_api_route *route, pfw_call *call,
                                         pfw_error *error);

#endif
