/* The two ways in which pfw-import is run. */
#ifndef PFW_CLI_IMPORT_COMMANDS_H
#define PFW_CLI_IMPORT_COMMANDS_H

#include "import/options.h"

/* Answers the request that a run sends to standard input (store/conversions.h), and gives the exit
 * status. */
int pfw_convert_for_run(void);

typedef void pfw_warning_visitor(void *context, const char *path, const char *text);

/* What there is to say of an input, beyond the losses that its run reports. */
void pfw_import_warnings(const pfw_import_result *result, pfw_warning_visitor *visit,
                         void *context);

#endif
