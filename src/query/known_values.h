/* Whether a run has a name, to tell "a,b" the name from a list, and "x[0]" from a glob. */
#ifndef PFW_QUERY_KNOWN_VALUES_H
#define PFW_QUERY_KNOWN_VALUES_H

#include "base/suggest.h"
#include "pfw/run.h"
#include "query/field.h"

/* The field is name, cat, host, file or trace. */
PFW_MUST_USE pfw_status pfw_run_knows_value(pfw_run *run, pfw_field_id field, pfw_bytes value,
                                            bool *is_known, pfw_error *error);

/* Offers each name or each category of the run. It reads only the catalog. */
void pfw_run_suggest_value(const pfw_run *run, pfw_field_id field, pfw_suggestions *nearest);

#endif
