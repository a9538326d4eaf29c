#include "index/job/shifts.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "base/units.h"
#include "index/job/processes.h"
#include "trace/kernels.h"

#define EXAMPLE "node02=-0.8s"

/* A bare fraction is far more likely to be meant in seconds than in microseconds. */
static bool read_time(pfw_bytes text, int64_t *time_ns)
{
    pfw_amount amount;
    pfw_error ignored;

    text = pfw_bytes_after(text, pfw_bytes_starts_with(text, "+"));
    if (pfw_amount_parse(text, PFW_QUANTITY_TIME, &amount, &ignored) != PFW_OK)
        return false;
    *time_ns = amount.floor;
    return amount.has_unit || !memchr(text.data, '.', text.length);
}

static pfw_status add_shift(pfw_shifts *shifts, pfw_bytes item, pfw_error *error)
{
    const char *equals = memrchr(item.data, '=', item.length);
    pfw_bytes host = {item.data, equals ? (size_t)(equals - item.data) : 0};
    int64_t shift_ns;

    if (!host.length || !read_time(pfw_bytes_after(item, host.length + 1), &shift_ns))
        return pfw_fail(error, PFW_USAGE,
                        "'%.*s' is no shift: give a host and a time with its unit, as in " EXAMPLE,
                        pfw_quoted_length(item), item.data);

    uint32_t id = pfw_dictionary_add(&shifts->hosts, host);
    if (id < shifts->of_host_ns.count)
        return pfw_fail(error, PFW_USAGE, "host '%.*s' is shifted twice; give it one shift",
                        pfw_quoted_length(host), host.data);
    return id != PFW_NO_ID && PFW_PUSH(shifts->of_host_ns, shift_ns) ? PFW_OK
                                                                     : pfw_fail_memory(error);
}

pfw_status pfw_shifts_parse(pfw_shifts *shifts, const char *text, pfw_error *error)
{
    while (text && *text) {
        /* A comma before the equals sign is part of the host's name. */
        const char *end = strchrnul(strchrnul(text, '='), ',');

        PFW_TRY(add_shift(shifts, (pfw_bytes){text, (size_t)(end - text)}, error));
        text = *end ? end + 1 : end;
    }
    return PFW_OK;
}

void pfw_shifts_free(pfw_shifts *shifts)
{
    pfw_dictionary_free(&shifts->hosts);
    free(shifts->of_host_ns.items);
    free(shifts->of_trace_ns.items);
    *shifts = (pfw_shifts){0};
}

void pfw_shift_write(pfw_buffer *list, pfw_bytes host, int64_t shift_ns)
{
    static const char *const UNITS[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;

    for (; unit + 1 < PFW_COUNT_OF(UNITS) && shift_ns % 1000 == 0; unit++)
        shift_ns /= 1000;
    pfw_buffer_add(list, host);
    pfw_buffer_format(list, "=%" PRId64 "%s", shift_ns, UNITS[unit]);
}

/* PFW_NO_ID if its host is not shifted. */
static uint32_t shift_of(const pfw_shifts *shifts, const pfw_processes *processes,
                         const pfw_process *process)
{
    if (process->host == PFW_NO_ID)
        return PFW_NO_ID;
    return pfw_dictionary_find(&shifts->hosts, pfw_processes_host_name(processes, process->host));
}

static pfw_status fail_unknown(pfw_bytes host, const pfw_processes *processes, pfw_error *error)
{
    size_t count = processes->host_names.keys.count;
    pfw_suggestions nearest = {.typed = host};
    pfw_buffer hint = {0};

    for (uint32_t known = 0; known < count; known++)
        pfw_suggestions_offer(&nearest, processes->host_names.keys.items[known]);
    pfw_suggestions_write(&hint, &nearest);
    if (!count) {
        pfw_buffer_add_text(&hint, "; its traces name no host");
    } else if (!nearest.count) {
        pfw_buffer_add_text(&hint, "; it has ");
        pfw_buffer_add(&hint, pfw_processes_host_name(processes, 0));
        if (count > 1)
            pfw_buffer_format(&hint, " and %zu more", count - 1);
    }

    pfw_status status =
        pfw_fail(error, PFW_USAGE, "the run has no host '%.*s' to shift%s", pfw_quoted_length(host),
                 host.data, pfw_buffer_string(&hint) ? hint.data : "");
    pfw_buffer_free(&hint);
    return status;
}

/* Halves round away from zero. */
static int64_t round_to(int64_t time_ns, int64_t unit_ns)
{
    return (time_ns + (time_ns < 0 ? -unit_ns : unit_ns) / 2) / unit_ns * unit_ns;
}

static pfw_status round_shifts(pfw_shifts *shifts, const pfw_processes *processes, pfw_error *error)
{
    int64_t *units_ns = calloc(shifts->of_host_ns.count + 1, sizeof *units_ns);
    pfw_status status = PFW_OK;

    if (!units_ns)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < processes->list.count; at++) {
        const pfw_process *process = &processes->list.items[at];
        uint32_t id = shift_of(shifts, processes, process);

        if (id != PFW_NO_ID)
            units_ns[id] = PFW_MAX(units_ns[id], pfw_power_of_ten(process->coarsest_power));
    }
    for (size_t id = 0; status == PFW_OK && id < shifts->of_host_ns.count; id++) {
        if (units_ns[id])
            shifts->of_host_ns.items[id] = round_to(shifts->of_host_ns.items[id], units_ns[id]);
        else
            status = fail_unknown(shifts->hosts.keys.items[id], processes, error);
    }
    free(units_ns);
    return status;
}

bool pfw_shift_time(int64_t *time_ns, int64_t shift_ns)
{
    return !__builtin_add_overflow(*time_ns, shift_ns, time_ns) &&
           *time_ns > -PFW_INTEGER_LIMIT / 2 && *time_ns < PFW_INTEGER_LIMIT;
}

pfw_status pfw_shifts_apply(pfw_shifts *shifts, pfw_processes *processes, pfw_error *error)
{
    PFW_TRY(round_shifts(shifts, processes, error));
    shifts->of_trace_ns.count = 0;
    if (!PFW_EXTEND(shifts->of_trace_ns, processes->trace_count))
        return pfw_fail_memory(error);

    uint32_t last_trace = PFW_NO_ID;
    for (size_t at = 0; at < processes->timebase.periods.count; at++) {
        pfw_placed_period *placed = &processes->timebase.periods.items[at];
        const pfw_process *process = &processes->list.items[placed->process];
        uint32_t id = shift_of(shifts, processes, process);
        int64_t shift_ns = id == PFW_NO_ID ? 0 : shifts->of_host_ns.items[id];
        pfw_bounds *of_trace = &shifts->of_trace_ns.items[process->trace];

        if (shift_ns && !(pfw_shift_time(&placed->period.first_ns, shift_ns) &&
                          pfw_shift_time(&placed->period.last_ns, shift_ns)))
            return pfw_fail(
                error, PFW_USAGE,
                "the shift of host '%.*s' takes its times out of the years 1897 to 2116",
                pfw_quoted_length(shifts->hosts.keys.items[id]), shifts->hosts.keys.items[id].data);
        if (process->trace != last_trace)
            *of_trace = PFW_NO_BOUNDS;
        last_trace = process->trace;
        pfw_bounds_add(of_trace, (pfw_bounds){shift_ns, shift_ns});
    }
    return PFW_OK;
}
