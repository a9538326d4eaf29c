/* The text of --help, from a tool's manual and its tables of options. */
#ifndef PFW_CLI_HELP_H
#define PFW_CLI_HELP_H

#include "cli/options.h"

/* Each line of the usage, the text about the tool and the examples ends in a newline. */
typedef struct {
    const char *name;            /* "pfw-query" */
    const char *usage;           /* one form a line, each starting with the name; not indented */
    const char *about;           /* as it is to be shown */
    const char *examples;        /* not indented */
    const char *const *commands; /* for shell completion, ending in NULL; may be NULL */
    /* The options that --help describes, ending in NULL. It only names the others, so that it fits
     * two small screens. NULL describes all. */
    const char *const *common_options;
    bool lists_language; /* the fields, functions and aggregates follow the options */
} pfw_manual;

/* Appends --help or, if is_full, --help-all. */
void pfw_help_write(pfw_buffer *out, const pfw_manual *manual, const pfw_option_group *groups,
                    bool is_full);

/* Appends only the lines that start with "Usage:". */
void pfw_help_write_usage(pfw_buffer *out, const pfw_manual *manual);

#endif
