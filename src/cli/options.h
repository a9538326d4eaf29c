/* Options are declared once, in tables that give the parser, --help and shell completion.
 * Options and other words mix in any order; "--name value", "--name=value", "-j 4" and "-j4" are
 * all understood, and "--" ends the options. */
#ifndef PFW_CLI_OPTIONS_H
#define PFW_CLI_OPTIONS_H

#include "base/array.h"
#include "base/buffer.h"

typedef struct pfw_option pfw_option;

/* Stores a value, which is NULL for an option that takes none and otherwise lives as long as the
 * program. The parser puts the option's name before a message. */
typedef pfw_status pfw_option_setter(void *target, const pfw_option *option, const char *value,
                                     pfw_error *error);

/* A table ends with an entry whose name is NULL. */
struct pfw_option {
    const char *name;       /* without dashes */
    char letter;            /* or 0 */
    const char *value_name; /* "FILE"; NULL if it takes no value */
    pfw_option_setter *set;
    size_t offset;    /* of the target in its group's settings */
    const char *help; /* NULL hides the option */
};

/* The usual setters, with the type of their target. */
pfw_option_setter pfw_option_flag;     /* bool */
pfw_option_setter pfw_option_text;     /* const char *; given twice is a usage error */
pfw_option_setter pfw_option_count;    /* uint64_t */
pfw_option_setter pfw_option_size;     /* uint64_t: bytes above 0, as in 256MiB */
pfw_option_setter pfw_option_duration; /* int64_t: nanoseconds above 0, as in 10ms */
pfw_option_setter pfw_option_limit;    /* pfw_limit */

typedef struct {
    bool is_set;
    uint64_t count;
} pfw_limit;

/* A list of groups ends with one whose options are NULL. */
typedef struct {
    const char *title; /* in --help: "Output"; NULL continues the group before */
    const pfw_option *options;
    void *settings;
} pfw_option_group;

typedef PFW_ARRAY(const char *) pfw_words;

/* Sets the options among arguments, and appends the other words. A setter's PFW_END stops it. */
PFW_MUST_USE pfw_status pfw_options_parse(const pfw_option_group *groups, char *const *arguments,
                                          pfw_words *words, pfw_error *error);

/* The option spelt "--name" or "-j", and its group's settings; NULL if there is none. */
const pfw_option *pfw_options_find(const pfw_option_group *groups, pfw_bytes spelling,
                                   void **settings);

/* The names end in NULL, or are NULL. */
bool pfw_is_one_of(const char *word, const char *const *names);

#endif
