/* What some I/O calls cost a job, and where they go. */
#ifndef PFW_REPORT_DIAGNOSE_IO_COST_H
#define PFW_REPORT_DIAGNOSE_IO_COST_H

#include "report/diagnose/job.h"

typedef struct {
    double time_ns;        /* of the wall time, at most */
    pfw_job_thread *worst; /* the thread that they hold up longest */
    bool is_on_one_rank;   /* of several */
    bool is_in_turn;       /* it adds up over threads that run one after another */
    double at_once;  /* if so, and the time is their sum over how many run at a time; else 0 */
    bool is_loading; /* they cost the job by making it wait for batches */
    const pfw_table *times; /* as given */
} pfw_io_cost;

/* From a table of PFW_THREAD_KEYS, "time" and "calls". No plan is run, and the time is a bound. */
pfw_io_cost pfw_io_cost_bound(pfw_job *job, const pfw_table *times);

/* The same, made as tight as it can be with the test that the calls pass. */
pfw_io_cost pfw_io_cost_of(pfw_job *job, const pfw_table *times, const char *test);

/* Tells later rules that a finding has explained this. */
void pfw_io_cost_explain(pfw_job *job, const pfw_io_cost *cost, const char *test);

typedef struct {
    const char *key;    /* the expression of which path is a value */
    const char *path;   /* a file, or else a folder; NULL if the calls name none */
    const char *folder; /* path, or the folder that holds that file */
    bool is_file;
    double files; /* that the calls name there, up to a thousand */
} pfw_io_place;

/* The file or the deepest folder that has most of the calls' time. */
pfw_io_place pfw_io_place_of(pfw_job *job, const char *test);

#endif
