#include "model/ranks.h"

#include "model/run.h"

enum {
    /* With more traces than this, one with short facts is first asked alone. */
    FEW_TRACES = 64,
    SHORT_FACTS_BYTES = 1024,
};

static pfw_status name_host(pfw_run *run, pfw_producer *producer, pfw_bytes reference,
                            pfw_error *error)
{
    producer->host = PFW_MISSING;
    if (!reference.length)
        return PFW_OK;
    return pfw_names_resolve(run->names, producer->trace, &reference, 1, &producer->host, error);
}

static pfw_bytes host_reference(const pfw_processes *processes, uint32_t host,
                                const pfw_producer *producer)
{
    return host == PFW_NO_ID ? producer->reference : processes->hosts.keys.items[host];
}

/* PFW_END if other traces may know more. */
static pfw_status ask_own_trace(pfw_run *run, pfw_producer *producer, bool wants_rank,
                                pfw_error *error)
{
    const pfw_indexed_trace *trace = &run->index.traces.items[producer->trace];
    pfw_processes own = {0};

    if (run->index.traces.count <= FEW_TRACES || trace->record->extent_count != 1 ||
        trace->record->extents[0].processes.length > SHORT_FACTS_BYTES)
        return PFW_END;

    pfw_status status = pfw_processes_load(&own, trace, 1, error);
    if (status == PFW_OK) {
        uint32_t host = pfw_processes_host(&own, 0, producer->pid, producer->reference);
        const pfw_process *process = pfw_processes_find(&own, 0, producer->pid, host);
        pfw_bytes reference = host_reference(&own, host, producer);

        producer->rank = process ? process->stated_rank : PFW_MISSING;
        status =
            pfw_bytes_starts_with(reference, "=") && (producer->rank != PFW_MISSING || !wants_rank)
                ? name_host(run, producer, reference, error)
                : PFW_END;
    }
    pfw_processes_free(&own);
    return status;
}

static pfw_status load_all(pfw_run *run, pfw_error *error)
{
    pfw_ranks *ranks = &run->ranks;
    pfw_status status = PFW_OK;

    pthread_mutex_lock(&ranks->lock);
    if (!ranks->is_loaded) {
        pfw_processes_free(&ranks->all);
        status = pfw_processes_load(&ranks->all, run->index.traces.items, run->index.traces.count,
                                    error);
        __atomic_store_n(&ranks->is_loaded, status == PFW_OK, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&ranks->lock);
    return status;
}

pfw_status pfw_run_identify(pfw_run *run, pfw_producer *producer, bool wants_rank, pfw_error *error)
{
    const pfw_processes *all = &run->ranks.all;

    if (!__atomic_load_n(&run->ranks.is_loaded, __ATOMIC_ACQUIRE)) {
        pfw_status status = ask_own_trace(run, producer, wants_rank, error);

        if (status != PFW_END)
            return status;
        PFW_TRY(load_all(run, error));
    }

    uint32_t host = pfw_processes_host(all, producer->trace, producer->pid, producer->reference);
    const pfw_process *process = pfw_processes_find(all, producer->trace, producer->pid, host);

    producer->rank = process ? process->rank : PFW_MISSING;
    return name_host(run, producer, host_reference(all, host, producer), error);
}
