/* Binding a step that aggregates. */
#ifndef PFW_EXEC_BIND_GROUPS_H
#define PFW_EXEC_BIND_GROUPS_H

#include "exec/bind/binder.h"

PFW_MUST_USE pfw_status pfw_bind_aggregate(pfw_binder *bind, const pfw_step *step,
                                           pfw_error *error);

#endif
