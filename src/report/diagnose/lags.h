/* How far each rank lags behind a sound rank, step after step and beyond chance. */
#ifndef PFW_REPORT_DIAGNOSE_LAGS_H
#define PFW_REPORT_DIAGNOSE_LAGS_H

#include "report/diagnose/job.h"

typedef struct {
    double time_ns;   /* 0 unless the lag is beyond chance */
    double behind_ns; /* the same, whether or not it is */
    /* The name that differs most, and the time of the rank and of the median rank in it. */
    const char *name;
    const char *test;
    pfw_role role;
    double own_ns;
    double usual_ns;
    bool is_large;      /* beside the work of a sound rank */
    bool has_few_calls; /* so it does not come step after step */
    bool is_of_most;    /* most ranks lag, and usual_ns is that of the fast ones */
} pfw_lag;

/* Whether nothing but I/O and other calls of libraries takes any time. */
bool pfw_has_only_calls(const pfw_job *job);

/* "self", or "dur" where calls are aggregated or there is nothing around them. */
const char *pfw_lag_measure(const pfw_job *job);

/* The thread with the largest lag that is a finding, or SIZE_MAX. lags may be NULL. */
size_t pfw_lags_worst(const pfw_job *job, const pfw_lag *lags);

/* Each gives a lag for each thread, or NULL if the job has none. This one compares the self times
 * of the main threads. */
pfw_lag *pfw_lags_in_work(pfw_job *job);

/* For work that no span inside a step covers, where ranks do not wait for each other. */
pfw_lag *pfw_lags_in_steps(pfw_job *job);

/* For work that is not traced: the last rank to come waits least in a collective. */
pfw_lag *pfw_lags_in_collectives(pfw_job *job);

#endif
