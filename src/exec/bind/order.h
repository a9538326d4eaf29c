/* Binding the steps that order rows, or that keep the first ones. */
#ifndef PFW_EXEC_BIND_ORDER_H
#define PFW_EXEC_BIND_ORDER_H

#include "exec/bind/binder.h"

/* The step at this place, with the limits that follow it. */
PFW_MUST_USE pfw_status pfw_bind_sort(pfw_binder *bind, size_t place, pfw_error *error);

/* Sorts rows that have no order. Only the first ones, up to the limit, are needed. */
PFW_MUST_USE pfw_status pfw_bind_order(pfw_binder *bind, uint64_t limit, pfw_error *error);

PFW_MUST_USE pfw_status pfw_bind_pending_limit(pfw_binder *bind, pfw_error *error);
PFW_MUST_USE pfw_status pfw_bind_limit_per(pfw_binder *bind, const pfw_step *step,
                                           pfw_error *error);

#endif
