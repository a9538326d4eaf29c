/* Keeps outputs away from traces, and above all from those of the run that is being read. */
#ifndef PFW_MODEL_CLAIMS_H
#define PFW_MODEL_CLAIMS_H

#include "pfw/run.h"
#include "pfw/selection.h"
#include "trace/overwrite.h"

#define PFW_CLAIMED_PATH                                                                           \
    "%s is, or would become, a trace of the run being read; write outside the run"

typedef pfw_status pfw_trace_visitor(void *context, const char *path, pfw_error *error);

/* Visits the path of each trace whose events the run has. */
PFW_MUST_USE pfw_status pfw_run_visit_traces(const pfw_run *run, pfw_trace_visitor *visit,
                                             void *context, pfw_error *error);

/* Adds those traces, and the files of the run that failed or are left out. */
PFW_MUST_USE pfw_status pfw_run_list_inputs(const pfw_run *run, pfw_input_set *inputs,
                                            pfw_error *error);

/* Whether a trace at this path would be found as part of the run. */
bool pfw_run_would_find(const pfw_run *run, const char *path);

/* PFW_USAGE if an output to this path would replace an input or, unless forced, a trace that pfw
 * did not write. run may be NULL. */
PFW_MUST_USE pfw_status pfw_run_check_output(const pfw_run *run, const char *path, bool force,
                                             pfw_error *error);

/* As pfw_selection_save, for a path that has passed that check. */
PFW_MUST_USE pfw_status pfw_selection_write(const pfw_selection *selection, const char *path,
                                            pfw_error *error);

#endif
