/* Small side questions, for advice and completion. Advice can be done without, so a question that
 * fails has no answer, and no message. */
#ifndef PFW_CLI_PROBE_H
#define PFW_CLI_PROBE_H

#include "base/buffer.h"
#include "expr/field.h"
#include "pfw/query.h"

/* The answer, or NULL. The caller closes it. */
pfw_table *pfw_probe(pfw_run *run, pfw_query query);

/* The distinct values of a field, in order, in the first column; or NULL. selection may be NULL. */
pfw_table *pfw_probe_values(pfw_run *run, const pfw_selection *selection, const char *field);

/* The keys of all arguments in the first column, or NULL. */
pfw_table *pfw_probe_keys(pfw_run *run);

/* For a field that reads an argument: whether its key is among those. If it is not, appends "; did
 * you mean" and the fields of the nearest keys, if any is near. */
bool pfw_probe_find_key(const pfw_table *keys, pfw_field field, pfw_buffer *advice);

/* Whether the run is known to have more paths than advice should list. */
bool pfw_probe_many_paths(pfw_run *run);

/* Whether some event is known to match one selection flag. */
bool pfw_probe_any(pfw_run *run, const char *flag, const char *value);

#endif
