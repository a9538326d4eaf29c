/* The page's query box. It is here, and not with the other calls, because it takes the options of
 * pfw-query. */
#ifndef PFW_CLI_VIEW_QUERY_BOX_H
#define PFW_CLI_VIEW_QUERY_BOX_H

#include "view/call.h"

/* For pfw_server. */
extern const pfw_api_route PFW_QUERY_BOX_ROUTES[];

#endif
