/* How a scan prunes and reads the columns of derived.h. */
#ifndef PFW_SCAN_DERIVED_COLUMNS_H
#define PFW_SCAN_DERIVED_COLUMNS_H

#include "scan/open_series.h"

bool pfw_derived_are_needed(const pfw_scan_context *context);

/* Asks the consumer's deriver for those of the context's columns that are derived. */
PFW_MUST_USE pfw_status pfw_derived_find_columns(pfw_scan_context *context,
                                                 const pfw_derived_demand *demand,
                                                 pfw_error *error);

pfw_derived_node pfw_derived_node_of(const pfw_extent_view *view, const pfw_node *node,
                                     const pfw_open_series *series);

/* Adds them to the summary of a series that was just decoded. */
PFW_MUST_USE pfw_status pfw_derived_summarise(const pfw_extent_view *view, const pfw_node *node,
                                              pfw_open_series *series, pfw_arena *storage,
                                              pfw_error *error);

#endif
