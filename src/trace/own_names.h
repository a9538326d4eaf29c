/* The roles that a user gives to a job's own span names: "step=timestep,checkpoint=dump,save_*".
 * An item without a role has that of the one before. All but the first call take a text that it
 * has passed, or NULL. */
#ifndef PFW_TRACE_OWN_NAMES_H
#define PFW_TRACE_OWN_NAMES_H

#include "trace/roles.h"

/* PFW_USAGE for a mistake. Accepts NULL. */
PFW_MUST_USE pfw_status pfw_own_names_check(const char *phases, pfw_error *error);

/* The roles that have names. */
pfw_roles pfw_own_roles(const char *phases);

/* The first of the wanted roles that the name is given, or PFW_ROLE_NONE. A NUL follows name. */
pfw_role pfw_own_role(const char *phases, pfw_roles wanted, pfw_bytes name);

/* Adds each name of these roles, and then a comma. */
void pfw_own_list_names(const char *phases, pfw_roles roles, pfw_buffer *list);

#endif
