/* Finds what is wrong with a trace and its .pcf. */
#ifndef PFW_PARAVER_CHECK_H
#define PFW_PARAVER_CHECK_H

#include "paraver/job.h"

typedef struct {
    /* Told of each fault, in order, as "PATH:LINE: cause". PFW_END stops the check. */
    pfw_status (*report)(void *context, const char *fault, pfw_error *error);
    void *context;
    uint64_t records; /* added to */
} pfw_prv_checker;

/* A fault is no failure of this call, not even one that ends the reading. */
PFW_MUST_USE pfw_status pfw_prv_check(const pfw_prv_job *job, const char *path,
                                      pfw_prv_checker *checker, pfw_error *error);

#endif
