/* What every command of pfw-prv is given. */
#ifndef PFW_PARAVER_JOB_H
#define PFW_PARAVER_JOB_H

#include "base/notice.h"
#include "trace/overwrite.h"

#define PFW_PRV_IS_INPUT "%s: is an input, and will not be replaced; choose another --suffix"

/* The owner frees inputs. */
typedef struct {
    const pfw_run_options *options; /* threads, chunk_bytes, progress and notice */
    const char *suffix;             /* in the names of outputs */
    bool compresses;
    bool force; /* an output may replace a trace that pfw did not write */
    pfw_input_set inputs;
} pfw_prv_job;

/* Adds each trace, with its .pcf and .row, to the inputs. Two traces of one NAME are a usage error,
 * since their outputs would be the same. */
PFW_MUST_USE pfw_status pfw_prv_job_protect_traces(pfw_prv_job *job, const char *const *paths,
                                                   size_t count, pfw_error *error);

/* Whether the file at path may give way to the one at replacement. It may if their bytes are equal,
 * whoever wrote it, since nothing is lost. */
PFW_MUST_USE pfw_status pfw_prv_job_check_output(const pfw_prv_job *job, const char *path,
                                                 const char *replacement, pfw_error *error);

#endif
