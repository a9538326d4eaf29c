#include "index/job/cycles.h"

#include "base/number.h"
#include "base/wire.h"
#include "trace/torch.h"

/* Finds the lowest and the highest N of the spans ProfilerStep#N. False if the trace has none. */
static bool find_profiler_steps(const pfw_trace_record *record, int64_t *lowest, int64_t *highest)
{
    *lowest = INT64_MAX;
    *highest = INT64_MIN;
    for (size_t at = 0; at < record->extent_count; at++) {
        for (pfw_wire in = pfw_wire_over(record->extents[at].names); in.left;) {
            pfw_decimal number;
            int64_t step;

            pfw_get_string(&in); /* the category */

            pfw_bytes name = pfw_get_string(&in);
            if (pfw_names_profiler_step(name) &&
                pfw_decimal_parse(pfw_bytes_after(name, strlen(PFW_PROFILER_STEP)), &number) &&
                pfw_decimal_integer(number, &step)) {
                *lowest = PFW_MIN(*lowest, step);
                *highest = PFW_MAX(*highest, step);
            }
        }
    }
    return *lowest <= *highest;
}

bool pfw_is_next_cycle(const pfw_processes *processes, const pfw_process *process,
                       const pfw_process *before)
{
    const pfw_process *list = processes->list.items;
    int64_t lowest;
    int64_t highest;
    int64_t unused;

    if (process->trace == before->trace || process->directory != before->directory ||
        !find_profiler_steps(processes->traces[process->trace].record, &lowest, &unused) ||
        !find_profiler_steps(processes->traces[before->trace].record, &unused, &highest) ||
        lowest <= highest)
        return false;

    for (size_t at = processes->first_of_trace.items[process->trace];
         at < processes->list.count && list[at].trace == process->trace; at++) {
        if (list[at].has_events &&
            !pfw_processes_find(processes, before->trace, list[at].pid, list[at].host))
            return false;
    }
    return true;
}
