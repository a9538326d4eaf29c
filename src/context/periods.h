/* The epochs and the steps of each rank, as under FIELDS in pfw-query(1). They come from the whole
 * run, whatever is selected and whichever traces an MPI rank scans. */
#ifndef PFW_CONTEXT_PERIODS_H
#define PFW_CONTEXT_PERIODS_H

#include "context/period_list.h"
#include "expr/batch.h"
#include "pfw/run.h"

/* The cells that a series must have for pfw_periods_of. */
#define PFW_PERIOD_SERIES_FIELDS                                                                   \
    (PFW_FIELD_BIT(PFW_FIELD_RUN_DIR) | PFW_FIELD_BIT(PFW_FIELD_RANK) |                            \
     PFW_FIELD_BIT(PFW_FIELD_HOST) | PFW_FIELD_BIT(PFW_FIELD_PID))

typedef struct pfw_periods pfw_periods;

/* For PFW_FIELD_EPOCH or PFW_FIELD_STEP. The first call scans the run, which keeps the result until
 * it recovers. */
PFW_MUST_USE pfw_status pfw_periods_find(pfw_run *run, pfw_field_id field,
                                         const pfw_periods **periods, pfw_error *error);

/* Those of a series' rank, or NULL if it has none. One hash lookup, and safe on any thread. */
const pfw_period_list *pfw_periods_of(const pfw_periods *periods,
                                      const pfw_resolved_series *series);

#endif
