/* A table of model/metadata.h, for a caller that is inside no plan and so must recover itself. */
#ifndef PFW_EXEC_RUN_TABLE_H
#define PFW_EXEC_RUN_TABLE_H

#include "model/metadata.h"

typedef pfw_status pfw_run_lister(pfw_run *run, pfw_table **table, pfw_error *error);

PFW_MUST_USE pfw_status pfw_run_table(pfw_run *run, pfw_run_lister *list, pfw_table **table,
                                      pfw_error *error);

#endif
