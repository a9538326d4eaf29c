/* Shell completion. The scripts in completions/ run `TOOL --complete WORD...`, with the words of
 * the command line up to the cursor, so every tool completes from its own tables. */
#ifndef PFW_CLI_COMPLETE_H
#define PFW_CLI_COMPLETE_H

#include "cli/options.h"

/* Appends a line that says "files" if the shell should offer paths too and "words" if not, then
 * each word that the last one could become, a line each and unquoted. Reads an index that exists,
 * and never builds one. */
void pfw_complete(pfw_buffer *out, const char *const *commands, const pfw_option_group *groups,
                  char *const *words, size_t count);

#endif
