/* The times by which hosts' clocks are moved when a run is read. No index holds them. */
#ifndef PFW_INDEX_JOB_SHIFTS_H
#define PFW_INDEX_JOB_SHIFTS_H

#include "base/buffer.h"
#include "base/dictionary.h"
#include "base/integers.h"

struct pfw_processes;

/* Empty when zeroed. */
typedef struct {
    pfw_dictionary hosts; /* as the field host has them */
    PFW_ARRAY(int64_t) of_host_ns;
    PFW_ARRAY(pfw_bounds) of_trace_ns; /* around those of its processes, once they are applied */
} pfw_shifts;

/* Reads "node02=-0.8s,node03=2ms" into empty shifts. Free them after a failure too. */
PFW_MUST_USE pfw_status pfw_shifts_parse(pfw_shifts *shifts, const char *text, pfw_error *error);
void pfw_shifts_free(pfw_shifts *shifts);

/* Adds a shift to a list in that form. */
void pfw_shift_write(pfw_buffer *list, pfw_bytes host, int64_t shift_ns);

static inline int64_t pfw_shifts_of_host(const pfw_shifts *shifts, pfw_bytes host)
{
    uint32_t id = pfw_dictionary_find(&shifts->hosts, host);

    return id == PFW_NO_ID ? 0 : shifts->of_host_ns.items[id];
}

/* False if the result is no time that a trace could have. */
bool pfw_shift_time(int64_t *time_ns, int64_t shift_ns);

/* Rounds each shift to the coarsest unit of its host's traces, so that they can be written again,
 * and moves the periods of processes that are not yet settled. PFW_USAGE if a host is not among
 * them, or a time would leave the range that can be read. */
PFW_MUST_USE pfw_status pfw_shifts_apply(pfw_shifts *shifts, struct pfw_processes *processes,
                                         pfw_error *error);

#endif
