/* The files that a DLIO workload is to generate and read. */
#ifndef PFW_REPORT_DLIO_DATASET_H
#define PFW_REPORT_DLIO_DATASET_H

#include "report/dlio/traced_loop.h"

typedef enum {
    PFW_DIALECT_RELEASE, /* 2.0.0 */
    PFW_DIALECT_MAIN,
    PFW_DIALECT_FORK,
} pfw_dlio_dialect;

typedef struct {
    const char *format; /* one of DLIO's, never text of the trace */
    uint64_t files;
    uint64_t samples_per_file;
    uint64_t sample_bytes; /* that the job read for one; 0 if the trace does not tell */
    uint64_t record_bytes; /* with which DLIO reads about as many */
    bool shuffles;         /* an epoch reads only some of the files */
} pfw_dataset;

PFW_MUST_USE pfw_status pfw_dataset_choose(pfw_reporter *reporter, pfw_dlio_dialect dialect,
                                           const pfw_traced_loop *loop, pfw_dataset *dataset,
                                           pfw_error *error);

#endif
