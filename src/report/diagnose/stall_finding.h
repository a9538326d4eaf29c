/* The stalls of one name, and how a finding tells of them. */
#ifndef PFW_REPORT_DIAGNOSE_STALL_FINDING_H
#define PFW_REPORT_DIAGNOSE_STALL_FINDING_H

#include "report/diagnose/job.h"

enum {
    PFW_MOST_FOLLOWED = 32 /* calls of one name, each of which may take a question */
};

typedef struct {
    pfw_role role;
    const char *name;
    const char *test; /* of its stalls */
    double usual_ns;  /* 0 without peers */
} pfw_suspect;

/* What the stalls of one name cost. */
typedef struct {
    const pfw_table *calls; /* the longest first */
    size_t worst_row;
    size_t count;
    double most_per_thread;
    double time_ns;
    pfw_intervals held;                   /* corrected for skew */
    double times_ns[PFW_MOST_FOLLOWED];   /* by row: what the call cost its rank */
    double waiting_ns[PFW_MOST_FOLLOWED]; /* and how long a loop waited for a batch meanwhile */
} pfw_stall_cost;

static inline bool pfw_role_is_io(pfw_role role)
{
    return PFW_ROLES_OF_IO & 1U << role;
}

/* The test is the one that the cost's calls pass. */
pfw_finding pfw_stall_finding(pfw_job *job, const pfw_suspect *self, const pfw_stall_cost *cost,
                              const char *test);

#endif
