/* Some work of one GPU, joined with its launches by a hash table of their correlations. */
#ifndef PFW_REPORT_GPU_SLICE_H
#define PFW_REPORT_GPU_SLICE_H

#include "report/gpu/gpus.h"

typedef struct {
    pfw_interval time;
    pfw_interval launch; /* both ends are PFW_MISSING if it was not recorded */
    pfw_cell correlation;
    pfw_cell device;
    pfw_cell stream;
    pfw_work_type type;
    bool is_launch_own; /* that is in the same trace */
    unsigned trace;     /* its number among the texts */
    uint32_t twin;      /* the slot of the same correlation in another trace, or 0 */
} pfw_gpu_work;

/* Empty when zeroed. It keeps its memory from one use to the next. */
typedef struct {
    PFW_ARRAY(pfw_gpu_work) work;
    pfw_bounds correlations;
    /* One piece of work for each correlation, by its place plus 1. That one gets the launch, and
     * so do its twins: profiles of one rank may repeat a correlation. */
    PFW_ARRAY(uint32_t) slots;
    PFW_ARRAY(pfw_pair) order;
} pfw_gpu_slice;

void pfw_gpu_slice_free(pfw_gpu_slice *slice);

/* Once the work is there: sets the correlations and the slots. Here and below, false means that
 * memory is short. */
PFW_MUST_USE bool pfw_gpu_slice_index(pfw_gpu_slice *slice);

/* Correlations count up, so their low bits keep neighbours together. An empty slot is 0. */
static inline uint32_t *pfw_gpu_slot_of(const pfw_gpu_slice *slice, pfw_cell correlation)
{
    for (size_t at = (size_t)correlation;; at += (size_t)pfw_scatter((uint64_t)correlation) | 1) {
        uint32_t *slot = &slice->slots.items[at & (slice->slots.count - 1)];

        if (!*slot || slice->work.items[*slot - 1].correlation == correlation)
            return slot;
    }
}

/* A call in the work's own trace counts, and of several the innermost, as for the field parent. */
static inline void pfw_gpu_offer_launch(pfw_gpu_slice *slice, uint32_t slot, unsigned trace,
                                        pfw_interval launch)
{
    for (pfw_gpu_work *work; slot; slot = work->twin) {
        work = &slice->work.items[slot - 1];

        bool is_own = work->trace == trace;
        bool is_inner =
            launch.begin_ns > work->launch.begin_ns ||
            (launch.begin_ns == work->launch.begin_ns && launch.end_ns < work->launch.end_ns);

        if (is_own == work->is_launch_own ? is_inner : is_own) {
            work->launch = launch;
            work->is_launch_own = is_own;
        }
    }
}

/* Once the launches are offered: gives each piece of a graph its launch, and sets the order. */
PFW_MUST_USE bool pfw_gpu_slice_sort(pfw_gpu_slice *slice);

#endif
