/* The fields epoch and step, as columns of a scan. */
#ifndef PFW_CONTEXT_PERIOD_COLUMN_H
#define PFW_CONTEXT_PERIOD_COLUMN_H

#include "context/periods.h"
#include "scan/derived.h"

/* It owns nothing. */
typedef struct {
    pfw_derived_column base;
    const pfw_periods *periods;
} pfw_period_column;

/* For PFW_FIELD_EPOCH or PFW_FIELD_STEP. */
PFW_MUST_USE pfw_status pfw_period_column_find(pfw_period_column *column, pfw_run *run,
                                               pfw_field_id field, pfw_error *error);

#endif
