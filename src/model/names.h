/* Turns the references of a trace into names. A hash is looked for in its own trace first, and then
 * across the run, since a forked child uses its parent's declarations. Safe on any thread. */
#ifndef PFW_MODEL_NAMES_H
#define PFW_MODEL_NAMES_H

#include "index/format/head.h"

typedef struct pfw_names pfw_names;

/* NULL if memory is short. */
pfw_names *pfw_names_open(pfw_run *run);
void pfw_names_close(pfw_names *names);

/* References are not empty. A hash with no name stays as it is, "#HASH". */
PFW_MUST_USE pfw_status pfw_names_resolve(pfw_names *names, size_t trace,
                                          const pfw_bytes *references, size_t count,
                                          pfw_cell *cells, pfw_error *error);

#endif
