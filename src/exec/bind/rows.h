/* Binding the steps that treat each row by itself. */
#ifndef PFW_EXEC_BIND_ROWS_H
#define PFW_EXEC_BIND_ROWS_H

#include "exec/bind/binder.h"

PFW_MUST_USE pfw_status pfw_bind_value(pfw_binder *bind, const pfw_expression *expression,
                                       pfw_value *value, pfw_error *error);

/* The items take the place of the columns. */
PFW_MUST_USE pfw_status pfw_bind_projection(pfw_binder *bind, const pfw_step_item *items,
                                            size_t count, pfw_error *error);

/* The items follow the columns, and each may read those before it. */
PFW_MUST_USE pfw_status pfw_bind_computed(pfw_binder *bind, const pfw_step_item *items,
                                          size_t count, pfw_error *error);

PFW_MUST_USE pfw_status pfw_bind_filter(pfw_binder *bind, const pfw_expression *test,
                                        pfw_error *error);

/* Leaves out the aggregated rows that have one of these columns, or all of them if none is
 * given. The markers must outlive the pipeline's operators. */
PFW_MUST_USE pfw_status pfw_bind_single_calls(pfw_binder *bind, const size_t *markers,
                                              size_t marker_count, pfw_error *error);

#endif
