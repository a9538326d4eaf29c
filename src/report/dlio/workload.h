/* A DLIO workload as YAML. */
#ifndef PFW_REPORT_DLIO_WORKLOAD_H
#define PFW_REPORT_DLIO_WORKLOAD_H

#include "report/dlio/dataset.h"

typedef enum {
    PFW_DIALECT_RELEASE, /* 2.0.0 */
    PFW_DIALECT_MAIN,
    PFW_DIALECT_FORK,
} pfw_dlio_dialect;

/* The loop's sleeps must be models that the dialect runs. A failure is remembered in out. */
void pfw_workload_write(pfw_buffer *out, pfw_dlio_dialect dialect, const pfw_traced_loop *loop,
                        const pfw_dataset *dataset);

#endif
