/* Shell completion. The scripts in completions/ run `TOOL --complete WORD...`, with the words of
 * the command line, so every tool completes from its own tables. */
#ifndef PFW_CLI_COMPLETE_H
#define PFW_CLI_COMPLETE_H

#include "cli/options.h"

/* The place of the word to complete, among count > 0. The scripts say in PFW_WORDS_AFTER_CURSOR how
 * many follow it, since the run is often named there. */
static inline size_t pfw_complete_cursor(size_t count)
{
    const char *text = getenv("PFW_WORDS_AFTER_CURSOR");
    size_t after = text ? strtoul(text, NULL, 10) : 0;

    return count - 1 - PFW_MIN(after, count - 1);
}

/* Appends a line that says "files" if the shell should offer paths too and "words" if not, then
 * each word that the one at the cursor could become, a line each and unquoted. Reads an index that
 * exists, and never builds one. */
void pfw_complete(pfw_buffer *out, const char *const *commands, const pfw_option_group *groups,
                  char *const *words, size_t count);

#endif
