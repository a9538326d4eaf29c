#include "context/nest.h"

#include "base/clock.h"
#include "base/sort.h"
#include "trace/roles.h"

enum {
    /* In recorded order an event is as far from its place as it has descendants, so insertion sort
     * costs a move for each level of nesting. Past this many, the order is something else. */
    MOVES_PER_SLICE = 16
};

/* A message is what pfw-import makes of Paraver's. */
pfw_slice pfw_slice_of_series(const pfw_texts *pool, const pfw_resolved_series *series)
{
    pfw_cell cat = series->cells[PFW_FIELD_CAT];
    pfw_cell name = series->cells[PFW_FIELD_NAME];
    bool is_message = pfw_cell_is(pool, cat, "communication") && pfw_cell_is(pool, name, "message");

    return (pfw_slice){.name = (uint32_t)pfw_text_number(name),
                       .tick_ns = (unsigned)PFW_MIN(series->cells[PFW_FIELD_UNIT], PFW_SECOND_NS),
                       .is_leaf = is_message || (series->flags & PFW_SERIES_AGGREGATED),
                       .is_system_call = pfw_cell_is(pool, cat, "POSIX")};
}

static bool is_in_microseconds(const pfw_slice *slice)
{
    return slice->start_ns % PFW_MICROSECOND_NS == 0 && slice->end_ns % PFW_MICROSECOND_NS == 0;
}

/* Imports are written in nanoseconds, also where their clock counted microseconds. */
bool pfw_slice_overruns_by_a_tick(const pfw_slice *outer, const pfw_slice *inner)
{
    int64_t tick_ns = PFW_MAX(outer->tick_ns, inner->tick_ns);

    if (tick_ns < PFW_MICROSECOND_NS && is_in_microseconds(outer) && is_in_microseconds(inner))
        tick_ns = PFW_MICROSECOND_NS;
    return inner->end_ns - tick_ns == outer->end_ns;
}

/* An async span closes no frame, so many of them could each pass over a whole deep stack. Clipped
 * ends fall with depth, so the frames that end too soon are cut off by bisection. */
size_t pfw_frames_search(const pfw_frames *frames, const pfw_slice *slice)
{
    int64_t slack_ns = frames->slack_ns + PFW_MAX((int64_t)slice->tick_ns, PFW_MICROSECOND_NS);
    size_t depth = 0;

    for (size_t high = frames->count; depth < high;) {
        size_t middle = depth + (high - depth) / 2;

        if (frames->items[middle].end_ns >= slice->end_ns - slack_ns)
            depth = middle + 1;
        else
            high = middle;
    }
    while (depth > 0 && !pfw_frame_holds(&frames->items[depth - 1], slice))
        depth--;
    return depth;
}

int pfw_slice_compare(const void *left, const void *right)
{
    const pfw_slice *a = left;
    const pfw_slice *b = right;

    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->end_ns != b->end_ns)
        return a->end_ns > b->end_ns ? -1 : 1;
    return PFW_COMPARE(b->address, a->address);
}

/* False if it gives up. */
static bool sort_by_insertion(pfw_slice *slices, size_t count)
{
    size_t moves = 0;

    for (size_t next = 1; next < count; next++) {
        if (slices[next].start_ns > slices[next - 1].start_ns)
            continue;

        pfw_slice moving = slices[next];
        size_t at = next;

        for (; at > 0 && pfw_slice_compare(&moving, &slices[at - 1]) < 0; at--)
            slices[at] = slices[at - 1];
        slices[at] = moving;
        moves += next - at;
        if (moves > MOVES_PER_SLICE * next)
            return false;
    }
    return true;
}

static bool sort_by_start(pfw_slices *slices)
{
    size_t count = slices->count;
    pfw_pair *order = malloc(count * sizeof *order);
    pfw_slice *sorted = malloc(count * sizeof *sorted);

    for (size_t at = 0; order && at < count; at++)
        order[at] = (pfw_pair){.key = slices->items[at].start_ns, .item = &slices->items[at]};

    bool done = order && sorted && pfw_sort_pairs(order, count);

    for (size_t at = 0; done && at < count; at++)
        sorted[at] = *(const pfw_slice *)order[at].item;
    if (done)
        memcpy(slices->items, sorted, count * sizeof *sorted);
    free(order);
    free(sorted);
    return done;
}

bool pfw_slices_sort(pfw_slices *slices)
{
    if (sort_by_insertion(slices->items, slices->count))
        return true;
    if (!sort_by_start(slices))
        return false;

    /* Only those that start together are still out of place. */
    if (!sort_by_insertion(slices->items, slices->count))
        qsort(slices->items, slices->count, sizeof *slices->items, pfw_slice_compare);
    return true;
}
