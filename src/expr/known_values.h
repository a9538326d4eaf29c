/* What a run holds, for telling a mistyped word from a right one. */
#ifndef PFW_EXPR_KNOWN_VALUES_H
#define PFW_EXPR_KNOWN_VALUES_H

#include "base/suggest.h"
#include "expr/field.h"
#include "pfw/run.h"

/* These two are for name or cat, and read only the catalog. */
bool pfw_run_knows_value(const pfw_run *run, pfw_field_id field, pfw_bytes value);
void pfw_run_suggest_value(const pfw_run *run, pfw_field_id field, pfw_suggestions *nearest);

/* Whether the argument occurs, and is always a number. It reads the extents' heads until it meets
 * a text. A NUL follows the key. */
PFW_MUST_USE pfw_status pfw_run_argument_is_numeric(const pfw_run *run, pfw_bytes key,
                                                    bool *is_numeric, pfw_error *error);

#endif
