/* The rules of a sweep that follow from nesting. Aggregated rows take no part in it, since their
 * calls could lie anywhere in their interval. GPU work is the child of its launch, or of nothing.
 * The autograd thread's outermost events are children of the span that waits for them. */
#ifndef PFW_CONTEXT_ANCESTRY_H
#define PFW_CONTEXT_ANCESTRY_H

#include "context/sweep.h"

extern const pfw_kept_sweep PFW_NESTING_SWEEP;
extern const pfw_kept_sweep PFW_STACKS_SWEEP;

typedef enum {
    PFW_ANCESTRY_NESTING, /* these two are for the sweeps above */
    PFW_ANCESTRY_STACK,
    PFW_ANCESTRY_OF_PARENT, /* the parent's value of a field */
    PFW_ANCESTRY_INHERITED, /* the event's value of a field, or else its nearest ancestor's */
    PFW_ANCESTRY_LAUNCHED,  /* the event's value of a field; for GPU work, its launch's */
} pfw_ancestry_kind;

typedef struct {
    pfw_ancestry_kind kind;
    pfw_stacks *stacks; /* for the first two kinds, which add to it */
    pfw_field field;    /* for the others, which have one output */
} pfw_ancestry;

PFW_MUST_USE pfw_status pfw_ancestry_sweep(pfw_sweep *sweep, const pfw_ancestry *ancestry,
                                           pfw_error *error);

#endif
