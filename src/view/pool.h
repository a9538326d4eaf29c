/* Answers several calls at once. A run takes one call at a time, so each call borrows a viewer that
 * has the run open for itself. */
#ifndef PFW_VIEW_POOL_H
#define PFW_VIEW_POOL_H

#include <pthread.h>
#include <stdatomic.h>

#include "view/api.h"

enum {
    PFW_POOL_SIZE = 8 /* a browser sends six requests at once */
};

typedef struct pfw_pool pfw_pool;

typedef struct {
    pfw_pool *pool;
    pfw_viewer viewer;
    pfw_run_options options;
    atomic_int asker; /* the socket of the call that has it */
    bool is_busy;
    uint64_t generation; /* of its run */
    bool trusts_index;   /* so its run cannot grow */
} pfw_pool_slot;

/* It must not move once it has started. */
struct pfw_pool {
    pfw_pool_slot slots[PFW_POOL_SIZE];
    size_t slot_count;
    const pfw_run_options *options;
    atomic_bool is_stopping;

    pthread_mutex_t lock; /* of what follows, and of is_busy */
    pthread_cond_t has_idle_slot;
    uint64_t generation;      /* counts the states of the run that were described to a page */
    pfw_run_facts facts;      /* of the last of them */
    uint32_t fingerprint;     /* likewise */
    pfw_pool_slot *describer; /* the slot that described it */
    bool is_live;             /* by growing its run, of which the index knows nothing */
};

/* Takes the viewer's run, whose option cancelled should call pfw_pool_is_abandoned on the first
 * slot. */
void pfw_pool_start(pfw_pool *pool, const pfw_viewer *viewer);

/* Once no call is being answered. */
void pfw_pool_free(pfw_pool *pool);

/* Leaves a reply in the call, and stops early if the socket closes; it may be -1. Safe on any
 * thread. */
PFW_MUST_USE pfw_status pfw_pool_answer(pfw_pool *pool, const pfw_api_route *route, pfw_call *call,
                                        int asker, pfw_error *error);

/* Whether nobody waits for the answer that a pfw_pool_slot computes. Safe on any thread. */
bool pfw_pool_is_abandoned(void *slot);

#endif
