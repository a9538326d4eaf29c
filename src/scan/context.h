/* What all the threads of a scan share. */
#ifndef PFW_SCAN_CONTEXT_H
#define PFW_SCAN_CONTEXT_H

#include "expr/evaluate.h"
#include "model/run.h"
#include "pfw/query.h"
#include "scan/consumer.h"
#include "scan/run_paths.h"

typedef struct {
    pfw_run *run;
    const pfw_consumer *consumer;
    pfw_filter filter;
    const pfw_integer_kernels *kernels;
    pfw_text_list pool;
    const pfw_run_paths *paths; /* NULL unless files are needed */

    PFW_ARRAY(pfw_field) columns; /* of its batches: the consumer's, then the filter's others */
    size_t *filter_columns;       /* where each of the filter's is among those */
    unsigned fields;              /* a bit for each field whose values are needed */
    unsigned consumer_fields;
} pfw_scan_context;

#endif
