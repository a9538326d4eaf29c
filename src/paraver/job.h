/* What every command of pfw-prv is given. */
#ifndef PFW_PARAVER_JOB_H
#define PFW_PARAVER_JOB_H

#include "base/dictionary.h"
#include "base/error.h"
#include "pfw/run.h"

#define PFW_PRV_IS_INPUT "%s: is an input, and will not be replaced; choose another --suffix"

/* The owner frees inputs. */
typedef struct {
    const pfw_run_options *options; /* threads, chunk_bytes, progress and notice */
    const char *suffix;             /* in the names of outputs */
    bool compresses;
    pfw_dictionary inputs; /* the devices and inodes that no output may replace */
} pfw_prv_job;

/* Keeps outputs off this file, if it exists. */
PFW_MUST_USE pfw_status pfw_prv_job_protect(pfw_prv_job *job, const char *path, pfw_error *error);

/* The same for each trace with its .pcf and .row. Two traces of one NAME are a usage error, since
 * their outputs would be the same. */
PFW_MUST_USE pfw_status pfw_prv_job_protect_traces(pfw_prv_job *job, const char *const *paths,
                                                   size_t count, pfw_error *error);

bool pfw_prv_job_is_input(const pfw_prv_job *job, const char *path);
void pfw_prv_job_notice(const pfw_prv_job *job, const char *format, ...) PFW_PRINTF(2);

#endif
