/* Views: selections with a name, built in or kept in a JSON file. */
#ifndef PFW_EXPR_VIEW_H
#define PFW_EXPR_VIEW_H

#include "expr/flags.h"

/* Those that are built in, ending in NULL. */
extern const char *const PFW_VIEW_NAMES[];

typedef struct {
    pfw_expression *test;
    bool counters;        /* it selects counter samples */
    const char *document; /* a file's text, in the builder's storage; NULL if built in */
} pfw_view;

/* Reads a built-in view, or else a file. Whatever is wrong with it is PFW_USAGE. */
PFW_MUST_USE pfw_status pfw_view_load(pfw_builder *builder, const char *name_or_path,
                                      pfw_view *view, pfw_error *error);

/* Reads the text of a view file. */
PFW_MUST_USE pfw_status pfw_view_parse(pfw_builder *builder, pfw_bytes text, pfw_view *view,
                                       pfw_error *error);

#endif
