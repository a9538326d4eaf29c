#include "model/programs.h"

#include "model/run.h"

struct pfw_programs {
    pfw_dictionary processes;
    PFW_ARRAY(pfw_start) starts; /* by the process's id */
};

typedef struct {
    uint64_t trace;
    pfw_cell host;
    pfw_cell pid;
} process_key;

pfw_programs *pfw_programs_open(void)
{
    return calloc(1, sizeof(pfw_programs));
}

void pfw_programs_close(void *programs)
{
    pfw_programs *self = programs;

    if (!self)
        return;
    pfw_dictionary_free(&self->processes);
    free(self->starts.items);
    free(self);
}

bool pfw_programs_add(pfw_programs *programs, const pfw_producer *process, pfw_start start)
{
    process_key key = {process->trace, process->host, process->pid};

    if (!PFW_RESERVE(programs->starts, programs->starts.count + 1))
        return false;

    uint32_t id = pfw_dictionary_add(&programs->processes, PFW_BYTES_OF_VALUE(key));
    if (id == PFW_NO_ID)
        return false;

    pfw_start *kept = &programs->starts.items[id];
    if (id == programs->starts.count || start.ts > kept->ts ||
        (start.ts == kept->ts && start.address > kept->address))
        *kept = start;
    programs->starts.count = programs->processes.keys.count;
    return true;
}

pfw_status pfw_run_find_start(pfw_run *run, const pfw_producer *process, pfw_start *start,
                              pfw_error *error)
{
    const pfw_programs *programs = pfw_run_cached(run, PFW_CACHED_PROGRAMS);
    process_key key = {process->trace, process->host, process->pid};

    if (!programs)
        return pfw_fail(error, PFW_USAGE, "this question cannot use a process's program");

    uint32_t id = pfw_dictionary_find(&programs->processes, PFW_BYTES_OF_VALUE(key));
    if (id == PFW_NO_ID && programs->starts.count) {
        size_t other;

        PFW_TRY(pfw_run_start_trace(run, process, &other, error));
        key.trace = other;
        id = pfw_dictionary_find(&programs->processes, PFW_BYTES_OF_VALUE(key));
    }
    *start = id == PFW_NO_ID ? (pfw_start){.program = PFW_MISSING, .command = PFW_MISSING}
                             : programs->starts.items[id];
    return PFW_OK;
}
