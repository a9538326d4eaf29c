/* Gives equal labels equal values, across event types and traces. Every pair keeps its label, and
 * one without a label keeps its value and gains none. */
#ifndef PFW_PARAVER_UNIFY_H
#define PFW_PARAVER_UNIFY_H

#include "paraver/job.h"
#include "paraver/numbering.h"

typedef struct {
    pfw_prv_ranges ranges; /* one or more */
    pfw_prv_numbering_rules rules;
    const char *base_path; /* a .pcf whose labels keep their values; may be NULL */
} pfw_prv_unification;

PFW_MUST_USE pfw_status pfw_prv_unify(const pfw_prv_job *job, const char *const *paths,
                                      size_t count, const pfw_prv_unification *wanted,
                                      pfw_error *error);

#endif
