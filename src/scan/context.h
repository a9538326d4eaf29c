/* What all the threads of a scan share. */
#ifndef PFW_SCAN_CONTEXT_H
#define PFW_SCAN_CONTEXT_H

#include "expr/evaluate.h"
#include "model/run.h"
#include "pfw/query.h"
#include "scan/consumer.h"
#include "scan/derived.h"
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
    pfw_field_set fields;         /* those whose values are needed */
    pfw_field_set consumer_fields;
    /* By column, and NULL for one that is not derived. NULL itself if none is. */
    const pfw_derived_column **derived;
} pfw_scan_context;

/* Binds the filter and lists the columns. Close it after a failure too. */
PFW_MUST_USE pfw_status pfw_scan_context_open(pfw_scan_context *context, pfw_run *run,
                                              const pfw_selection *selection,
                                              const pfw_consumer *consumer, pfw_error *error);
void pfw_scan_context_close(pfw_scan_context *context);

#endif
