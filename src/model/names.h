/* Finds the name of one reference at a time, such as a host's, by the rules in declarations.h. The
 * files of events come from the dictionary of paths instead. Safe on any thread. */
#ifndef PFW_MODEL_NAMES_H
#define PFW_MODEL_NAMES_H

#include "index/format/head.h"

typedef struct pfw_names pfw_names;

/* NULL if memory is short. */
pfw_names *pfw_names_open(pfw_run *run);
void pfw_names_close(pfw_names *names);

/* The name of a hash as recorded, in the run's pool, or PFW_MISSING if nothing declares it. */
PFW_MUST_USE pfw_status pfw_names_find(pfw_names *names, size_t trace, pfw_bytes hash,
                                       pfw_cell *cell, pfw_error *error);

/* The reference is not empty. A hash with no name stays as it is, "#HASH". */
PFW_MUST_USE pfw_status pfw_names_resolve(pfw_names *names, size_t trace, pfw_bytes reference,
                                          pfw_cell *cell, pfw_error *error);

#endif
