/* Which stacks lie inside an event of some names. */
#ifndef PFW_CONTEXT_INSIDE_H
#define PFW_CONTEXT_INSIDE_H

#include "context/stacks.h"

/* Sets a cell for each stack: 1 if an ancestor's name is in the list, which is as for --name, and
 * else 0. */
PFW_MUST_USE pfw_status pfw_inside_mark(const pfw_stacks *stacks, pfw_run *run, const char *names,
                                        pfw_cell *marks, pfw_error *error);

#endif
