/* The files that a DLIO workload is to generate, read and write. */
#ifndef PFW_REPORT_DLIO_DATASET_H
#define PFW_REPORT_DLIO_DATASET_H

#include "report/dlio/traced_loop.h"

typedef struct {
    const char *format; /* one of DLIO's, never text of the trace */
    uint64_t files;
    uint64_t samples_per_file;
    uint64_t sample_bytes;     /* 0 if the trace does not tell */
    uint64_t checkpoint_bytes; /* of one rank; likewise */
} pfw_dataset;

PFW_MUST_USE pfw_status pfw_dataset_choose(pfw_reporter *reporter, const pfw_traced_loop *loop,
                                           pfw_dataset *dataset, pfw_error *error);

#endif
