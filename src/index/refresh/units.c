/* A trace is indexed on its own, so the unit of a process that another file declares is known only
 * afterwards. The few traces that were read in another unit are then indexed again. */
#include "index/job/processes.h"
#include "index/refresh/folders.h"
#include "index/refresh/tail.h"
#include "trace/time_units.h"

/* Takes the processes of one trace. False if memory is short. */
static bool correct_trace(pfw_index *index, const pfw_process *first, const pfw_process *end)
{
    pfw_trace_entry *entry = pfw_trace_entry_of(index->traces.items[first->trace].record);
    pfw_buffer units = {0};
    bool is_wrong = false;

    for (const pfw_process *process = first; process < end; process++)
        is_wrong |= pfw_process_has_wrong_unit(process);
    if (!is_wrong)
        return true;

    for (const pfw_process *process = first; process < end; process++) {
        if (process->assumed_powers)
            pfw_time_unit_put(&units, (pfw_time_unit){process->pid, process->fitting_power, false});
    }
    if (index->tails) {
        index->tails[first->trace].must_restart = true;
    } else {
        entry->state = PFW_ENTRY_CHANGED;
        entry->record.extent_count = 0;
    }
    entry->record.units = (pfw_bytes){
        units.failed ? NULL : pfw_arena_copy(&index->folders->storage, pfw_buffer_bytes(&units)),
        units.length};
    pfw_buffer_free(&units);
    return entry->record.units.data != NULL;
}

pfw_status pfw_index_correct_units(pfw_index *index, pfw_error *error)
{
    pfw_processes processes = {0};
    pfw_status status =
        pfw_processes_load(&processes, index->traces.items, index->traces.count, error);
    const pfw_process *list = processes.list.items;

    for (size_t first = 0, end = 0; status == PFW_OK && first < processes.list.count; first = end) {
        while (end < processes.list.count && list[end].trace == list[first].trace)
            end++;
        if (!correct_trace(index, list + first, list + end))
            status = pfw_fail_memory(error);
    }
    pfw_processes_free(&processes);
    return status;
}
