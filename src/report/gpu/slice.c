#include "report/gpu/slice.h"

/* Most calls of the runtime launch nothing, and should meet an empty slot. */
enum {
    SLOTS_AN_EVENT = 4
};

void pfw_gpu_slice_free(pfw_gpu_slice *slice)
{
    free(slice->work.items);
    free(slice->slots.items);
    free(slice->order.items);
}

/* Of a slot and its twins, the one in a trace, or 0. */
static uint32_t slot_in(const pfw_gpu_slice *slice, uint32_t slot, unsigned trace)
{
    while (slot && slice->work.items[slot - 1].trace != trace)
        slot = slice->work.items[slot - 1].twin;
    return slot;
}

bool pfw_gpu_slice_index(pfw_gpu_slice *slice)
{
    size_t slot_count = 2;

    while (slot_count < SLOTS_AN_EVENT * slice->work.count)
        slot_count *= 2;
    slice->correlations = PFW_NO_BOUNDS;
    slice->slots.count = 0;
    if (!PFW_EXTEND(slice->slots, slot_count))
        return false;

    for (size_t at = 0; at < slice->work.count; at++) {
        pfw_gpu_work *work = &slice->work.items[at];
        uint32_t *slot = pfw_gpu_slot_of(slice, work->correlation);

        if (work->correlation != PFW_MISSING && !slot_in(slice, *slot, work->trace)) {
            work->twin = *slot;
            *slot = (uint32_t)at + 1;
            pfw_bounds_add(&slice->correlations,
                           (pfw_bounds){work->correlation, work->correlation});
        }
    }
    return true;
}

/* Threads collect in any order, which must not decide between pieces that start together. */
static int compare_ties(const void *first, const void *second)
{
    const pfw_gpu_work *one = ((const pfw_pair *)first)->item;
    const pfw_gpu_work *other = ((const pfw_pair *)second)->item;

    if (one->correlation != other->correlation)
        return one->correlation < other->correlation ? -1 : 1;
    return (one->time.end_ns > other->time.end_ns) - (one->time.end_ns < other->time.end_ns);
}

bool pfw_gpu_slice_sort(pfw_gpu_slice *slice)
{
    size_t count = slice->order.count = slice->work.count;

    if (!PFW_RESERVE(slice->order, count))
        return false;
    for (size_t at = 0; at < count; at++) {
        pfw_gpu_work *work = &slice->work.items[at];
        uint32_t slot =
            work->launch.begin_ns == PFW_MISSING
                ? slot_in(slice, *pfw_gpu_slot_of(slice, work->correlation), work->trace)
                : 0;

        if (slot)
            work->launch = slice->work.items[slot - 1].launch;
        slice->order.items[at] = (pfw_pair){.key = work->time.begin_ns, .item = work};
    }
    if (!pfw_sort_pairs(slice->order.items, count))
        return false;

    for (size_t first = 0, end = 0; first < count; first = end) {
        end = pfw_pairs_run_end(slice->order.items, count, first);
        if (end > first + 1)
            qsort(slice->order.items + first, end - first, sizeof(pfw_pair), compare_ties);
    }
    return true;
}
