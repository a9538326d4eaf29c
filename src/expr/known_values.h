/* The names and the arguments that a run holds, as its index tells without a scan. */
#ifndef PFW_EXPR_KNOWN_VALUES_H
#define PFW_EXPR_KNOWN_VALUES_H

#include "base/suggest.h"
#include "expr/field.h"
#include "pfw/run.h"

/* Returns true to end the walk. A pair may come more than once. */
typedef bool pfw_name_visitor(void *context, pfw_bytes cat, pfw_bytes name);

/* Reads only the catalog. Returns whether the visitor ended the walk. */
bool pfw_run_visit_names(const pfw_run *run, pfw_name_visitor *visit, void *context);

/* These two are for name or cat. */
bool pfw_run_knows_value(const pfw_run *run, pfw_field_id field, pfw_bytes value);
void pfw_run_suggest_value(const pfw_run *run, pfw_field_id field, pfw_suggestions *nearest);

/* Whether the argument occurs, and is always a number. It reads the extents' heads until it meets
 * a text. A NUL follows the key. */
PFW_MUST_USE pfw_status pfw_run_argument_is_numeric(const pfw_run *run, pfw_bytes key,
                                                    bool *is_numeric, pfw_error *error);

#endif
