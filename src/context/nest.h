/* What is inside what. On each thread, an event's parent is the innermost event that holds it. */
#ifndef PFW_CONTEXT_NEST_H
#define PFW_CONTEXT_NEST_H

#include "base/array.h"
#include "expr/batch.h"

/* An event as nesting sees it. An instant, or a negative duration, has no length. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t address; /* grows in recorded order */
    void *owner;      /* the caller's, as is the next */
    union {
        uint32_t name; /* as pfw_text_number gives it */
        uint32_t row;
    };
    unsigned tick_ns : 30; /* the unit in which it was recorded */
    unsigned is_leaf : 1;  /* an async span, a message or an aggregated row: it has no children */
    unsigned is_system_call : 1;
} pfw_slice;

typedef PFW_ARRAY(pfw_slice) pfw_slices;

/* What the slices of a series share. It needs the series' name and cat. */
pfw_slice pfw_slice_of_series(const pfw_texts *pool, const pfw_resolved_series *series);

static inline bool pfw_slice_can_have_children(const pfw_slice *slice)
{
    return !slice->is_leaf && slice->start_ns < slice->end_ns;
}

/* Whether inner ends exactly one tick of the clock after outer. */
bool pfw_slice_overruns_by_a_tick(const pfw_slice *outer, const pfw_slice *inner);

static inline bool pfw_slice_holds(const pfw_slice *outer, const pfw_slice *inner)
{
    if (inner->start_ns >= outer->end_ns || inner->start_ns < outer->start_ns || outer->is_leaf)
        return false;

    /* A system call too short for the clock shares its start with the next one. */
    if (inner->start_ns == inner->end_ns)
        return !(outer->is_system_call && inner->is_system_call);

    /* Where starts and durations are rounded apart, a child can seem to outlast its parent. */
    return inner->end_ns <= outer->end_ns || pfw_slice_overruns_by_a_tick(outer, inner);
}

/* As qsort wants, with parents before their children. Of two equal intervals the outer is the one
 * recorded later, since calls are written when they end. */
int pfw_slice_compare(const void *left, const void *right);

/* Puts one thread's slices in that order. False if memory is short. */
PFW_MUST_USE bool pfw_slices_sort(pfw_slices *slices);

typedef struct {
    pfw_slice slice;
    int64_t end_ns;     /* clipped to its parent's */
    int64_t covered_ns; /* its children have covered it up to here */
} pfw_frame;

/* The slices that are open on one thread, outermost first. Empty when zeroed; the owner frees
 * items. */
typedef struct {
    pfw_frame *items;
    size_t count;
    size_t capacity;
    int64_t slack_ns; /* the most that clipping and a tick have added up to in any frame */
} pfw_frames;

static inline bool pfw_frame_holds(const pfw_frame *frame, const pfw_slice *slice)
{
    return slice->start_ns < frame->end_ns && pfw_slice_holds(&frame->slice, slice);
}

/* How many frames there are up to the innermost that holds the slice. */
size_t pfw_frames_search(const pfw_frames *frames, const pfw_slice *slice);

typedef struct {
    size_t depth;      /* its parent is the frame before this place */
    int64_t end_ns;    /* clipped to its parent's */
    int64_t covers_ns; /* of its parent's time, what no earlier child covered */
} pfw_nesting;

/* Closes the frames that are over, and finds the slice's place. Slices must come in sorted order.
 */
static inline pfw_nesting pfw_frames_locate(pfw_frames *frames, const pfw_slice *slice)
{
    while (frames->count > 0 && frames->items[frames->count - 1].end_ns <= slice->start_ns)
        frames->count--;

    pfw_nesting nesting = {.depth = frames->count, .end_ns = slice->end_ns};

    if (nesting.depth > 0 && !pfw_frame_holds(&frames->items[nesting.depth - 1], slice))
        nesting.depth = pfw_frames_search(frames, slice);

    /* It crosses the ends of the frames above its parent, and is the innermost for the rest of
     * their time. One that can have no children leaves them theirs. */
    if (pfw_slice_can_have_children(slice))
        frames->count = nesting.depth;
    if (nesting.depth == 0)
        return nesting;

    pfw_frame *parent = &frames->items[nesting.depth - 1];

    nesting.end_ns = PFW_MIN(slice->end_ns, parent->end_ns);
    if (nesting.end_ns > parent->covered_ns) {
        nesting.covers_ns = nesting.end_ns - PFW_MAX(slice->start_ns, parent->covered_ns);
        parent->covered_ns = nesting.end_ns;
    }
    return nesting;
}

/* Opens the slice that was just located, so that it can get children. False if memory is short. */
PFW_MUST_USE static inline bool pfw_frames_enter(pfw_frames *frames, const pfw_slice *slice,
                                                 pfw_nesting nesting)
{
    frames->slack_ns = PFW_MAX(frames->slack_ns, slice->end_ns - nesting.end_ns + slice->tick_ns);
    return !pfw_slice_can_have_children(slice) ||
           PFW_PUSH(*frames, (pfw_frame){*slice, nesting.end_ns, slice->start_ns});
}

#endif
