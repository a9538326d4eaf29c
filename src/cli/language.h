/* The words of expressions, for --help and completion, from the tables that parse them. */
#ifndef PFW_CLI_LANGUAGE_H
#define PFW_CLI_LANGUAGE_H

/* A word, and what is typed right after it: "(" for a function, ":" or "" for an aggregate. */
typedef void pfw_word_visitor(void *context, const char *word, const char *ending);
typedef void pfw_word_lister(pfw_word_visitor *visit, void *context);

/* Fields include patterns, such as args.KEY. */
pfw_word_lister pfw_list_fields;
pfw_word_lister pfw_list_functions;
pfw_word_lister pfw_list_aggregates;

#endif
