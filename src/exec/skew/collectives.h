/* The first collectives of one process on each host, from which clocks are compared. */
#ifndef PFW_EXEC_SKEW_COLLECTIVES_H
#define PFW_EXEC_SKEW_COLLECTIVES_H

#include "base/array.h"
#include "pfw/run.h"

/* Of one host. */
enum {
    PFW_MOST_COLLECTIVES = 256
};

/* A call that no process leaves before all its partners have entered it. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    pfw_cell name;
    pfw_cell communicator; /* may be missing, and means nothing to another process */
} pfw_collective;

typedef struct {
    pfw_cell host;
    /* The process that stands for the host. */
    pfw_cell pid;
    pfw_cell rank;
    int64_t total; /* its collectives in the whole run */
    int64_t time_ns;
    PFW_ARRAY(pfw_collective) calls; /* by name, communicator and start */
    int64_t cutoff_ns;               /* later calls are not kept */
} pfw_host_collectives;

/* Empty when zeroed. */
typedef struct {
    PFW_ARRAY(pfw_host_collectives) hosts; /* those that have collectives, by name */
    int64_t usual_total;                   /* the median over processes */
    bool has_several_jobs;
} pfw_collectives;

/* Reads no call unless two hosts of one job have some. Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_collectives_sample(pfw_collectives *sample, pfw_run *run,
                                               pfw_error *error);
void pfw_collectives_free(pfw_collectives *sample);

#endif
