/* The shifts of an open run. A scan adds them where it decodes stored times, so all that it gives
 * is shifted, as are the run's facts. The catalog's extents keep their times as recorded. */
#ifndef PFW_MODEL_SHIFTS_H
#define PFW_MODEL_SHIFTS_H

#include "model/run_traces.h"

static inline bool pfw_run_is_shifted(const pfw_run *run)
{
    return run->shifts.of_host_ns.count;
}

/* Of a cell of the field host, which may be missing. */
static inline int64_t pfw_run_host_shift(const pfw_run *run, pfw_cell host)
{
    return host == PFW_MISSING ? 0
                               : pfw_shifts_of_host(&run->shifts, pfw_texts_get(run->texts, host));
}

/* Bounds around recorded times of the traces from first to before end, once those are shifted. */
pfw_bounds pfw_run_shift_bounds(const pfw_run *run, size_t first, size_t end, pfw_bounds time_ns);

/* The extent or, in a shifted run, a copy in room that serves to test its times. */
static inline const pfw_extent *pfw_run_outline(const pfw_run *run, size_t trace,
                                                const pfw_extent *extent, pfw_extent *room)
{
    if (!pfw_run_is_shifted(run))
        return extent;
    *room = *extent;
    room->time_ns = pfw_run_shift_bounds(run, trace, trace + 1, extent->time_ns);
    return room;
}

/* Makes the run's facts those of its shifts. Needed whenever its index is new. */
PFW_MUST_USE pfw_status pfw_run_apply_shifts(pfw_run *run, pfw_error *error);

#endif
