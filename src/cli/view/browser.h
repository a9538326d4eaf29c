/* Opening the page for the user. Every user of a machine can read every command line, so a browser
 * is given no URL, but a private file that leads to it. */
#ifndef PFW_CLI_VIEW_BROWSER_H
#define PFW_CLI_VIEW_BROWSER_H

#include <limits.h>

#include "cli/tool.h"

/* Empty when zeroed. */
typedef struct {
    char path[PATH_MAX];
} pfw_redirect_file;

/* Whether $BROWSER names one, or there is a display that is not forwarded over SSH. */
bool pfw_browser_is_near(void);

PFW_MUST_USE pfw_status pfw_browser_open(pfw_redirect_file *redirect, const char *url,
                                         pfw_error *error);
void pfw_redirect_file_remove(const pfw_redirect_file *redirect);

/* Over SSH, prints the command that brings the port to the user's own machine. */
void pfw_browser_advise_tunnel(pfw_tool *tool, unsigned port);

#endif
