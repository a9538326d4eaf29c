/* The cells of the fields that all the events of a series share. */
#ifndef PFW_SCAN_SERIES_CELLS_H
#define PFW_SCAN_SERIES_CELLS_H

#include "expr/batch.h"
#include "index/format/head.h"
#include "pfw/run.h"

/* The fields that a series' name and category decide, and those that its trace does. */
#define PFW_NAME_FIELDS                                                                            \
    (PFW_FIELD_BIT(PFW_FIELD_NAME) | PFW_FIELD_BIT(PFW_FIELD_CAT) | PFW_FIELD_BIT(PFW_FIELD_OP))
#define PFW_TRACE_FIELDS                                                                           \
    (PFW_FIELD_BIT(PFW_FIELD_TRACE) | PFW_FIELD_BIT(PFW_FIELD_RUN) |                               \
     PFW_FIELD_BIT(PFW_FIELD_RUN_DIR))

/* Each sets the cells of the wanted fields among those. False if memory is short. */
PFW_MUST_USE bool pfw_resolve_names(pfw_texts *pool, const pfw_series *series, size_t count,
                                    pfw_field_set wanted, pfw_resolved_series *resolved);
PFW_MUST_USE bool pfw_resolve_trace(pfw_run *run, size_t trace, pfw_field_set wanted,
                                    pfw_resolved_series *resolved);

/* Sets an item for each series of one of a trace's extents. */
PFW_MUST_USE pfw_status pfw_resolve_series(pfw_run *run, size_t trace, const pfw_head *head,
                                           pfw_field_set wanted, pfw_resolved_series *resolved,
                                           pfw_error *error);

#endif
