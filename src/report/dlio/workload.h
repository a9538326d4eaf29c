/* A DLIO workload as YAML. */
#ifndef PFW_REPORT_DLIO_WORKLOAD_H
#define PFW_REPORT_DLIO_WORKLOAD_H

#include "report/dlio/checkpoints.h"
#include "report/dlio/dataset.h"

/* The sleeps must be models that the dialect runs. A failure is remembered in out. */
void pfw_workload_write(pfw_buffer *out, pfw_dlio_dialect dialect, const pfw_training *training,
                        const pfw_dataset *dataset, const pfw_checkpoints *checkpoints);

#endif
