#include "model/shifts.h"

static int64_t clamped_sum(int64_t time_ns, int64_t shift_ns)
{
    return (int64_t)PFW_MAX(PFW_LEAST_INTEGER, PFW_MIN((pfw_wide)time_ns + shift_ns, INT64_MAX));
}

pfw_bounds pfw_run_shift_bounds(const pfw_run *run, size_t first, size_t end, pfw_bounds time_ns)
{
    pfw_bounds shifts_ns = PFW_NO_BOUNDS;

    if (!pfw_run_is_shifted(run) || time_ns.least > time_ns.most)
        return time_ns;
    for (size_t trace = first; trace < end; trace++)
        pfw_bounds_add(&shifts_ns, run->shifts.of_trace_ns.items[trace]);
    return (pfw_bounds){clamped_sum(time_ns.least, shifts_ns.least),
                        clamped_sum(time_ns.most, shifts_ns.most)};
}

/* Keeps the shifts as text, which peers and users get. */
static pfw_status spell_shifts(pfw_run *run, pfw_error *error)
{
    const pfw_shifts *shifts = &run->shifts;
    pfw_buffer list = {0};

    for (size_t id = 0; id < shifts->of_host_ns.count; id++) {
        if (!shifts->of_host_ns.items[id])
            continue;
        pfw_buffer_add_text(&list, list.length ? "," : "");
        pfw_shift_write(&list, shifts->hosts.keys.items[id], shifts->of_host_ns.items[id]);
    }

    const char *text = pfw_buffer_string(&list);
    if (!text || !run->index.shifts || strcmp(text, run->index.shifts) != 0)
        run->index.shifts = text ? pfw_arena_copy(&run->storage, pfw_bytes_of(text)) : NULL;
    pfw_buffer_free(&list);
    return run->index.shifts ? PFW_OK : pfw_fail_memory(error);
}

pfw_status pfw_run_apply_shifts(pfw_run *run, pfw_error *error)
{
    if (!pfw_run_is_shifted(run))
        return PFW_OK;
    PFW_TRY(pfw_index_shift(&run->index, &run->shifts, error));
    return spell_shifts(run, error);
}

const char *pfw_run_shifts(const pfw_run *run)
{
    return run->index.shifts ? run->index.shifts : "";
}
