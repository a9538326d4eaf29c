/* The keys of the selected events' arguments. Summaries tell most of them without a row. */
#ifndef PFW_EXEC_KEYS_H
#define PFW_EXEC_KEYS_H

#include "pfw/query.h"

/* The columns key, type and count, with no rows. */
extern const pfw_table PFW_KEY_COLUMNS;

/* A row for each key, in the order of their bytes. Adds to the stats. The caller closes the table,
 * also after a failure. */
PFW_MUST_USE pfw_status pfw_keys_collect(pfw_run *run, const pfw_selection *selection,
                                         pfw_table **table, pfw_query_stats *stats,
                                         pfw_error *error);

/* The same from summaries alone, so no row is read. A key that only the trace holds is then a text,
 * and the counts are of the events that may have the key. */
PFW_MUST_USE pfw_status pfw_keys_outline(pfw_run *run, const pfw_selection *selection,
                                         pfw_table **table, pfw_error *error);

#endif
