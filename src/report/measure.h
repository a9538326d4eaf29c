/* The numeric field that histogram and fit describe. */
#ifndef PFW_REPORT_MEASURE_H
#define PFW_REPORT_MEASURE_H

#include "expr/field.h"
#include "report/kinds.h"

extern const pfw_report_option PFW_MEASURE_OPTIONS[];

PFW_MUST_USE pfw_status pfw_check_measure(const pfw_report_options *options, pfw_error *error);

/* The field of --field, or dur. */
PFW_MUST_USE pfw_status pfw_measure_parse(const pfw_report_options *options, pfw_arena *storage,
                                          pfw_field *field, pfw_error *error);

/* Says that no selected event has a number in the field, and how to record one. */
void pfw_measure_warn_empty(pfw_reporter *reporter, const pfw_field *field);

#endif
