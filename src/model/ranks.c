#include "model/ranks.h"

#include "base/number.h"
#include "index/job/processes.h"
#include "model/names.h"
#include "model/run_traces.h"

struct pfw_ranks {
    pthread_mutex_t lock;
    bool is_loaded;
    pfw_processes all;
};

pfw_ranks *pfw_ranks_open(void)
{
    pfw_ranks *ranks = malloc(sizeof *ranks);

    if (ranks)
        *ranks = (pfw_ranks){.lock = PTHREAD_MUTEX_INITIALIZER};
    return ranks;
}

void pfw_ranks_close(pfw_ranks *ranks)
{
    if (ranks)
        pfw_processes_free(&ranks->all);
    free(ranks);
}

static pfw_status load_all(pfw_run *run, pfw_error *error)
{
    pfw_ranks *ranks = run->ranks;
    pfw_status status = PFW_OK;

    if (__atomic_load_n(&ranks->is_loaded, __ATOMIC_ACQUIRE))
        return PFW_OK;
    pthread_mutex_lock(&ranks->lock);
    if (!ranks->is_loaded) {
        pfw_processes_free(&ranks->all);
        status = pfw_run_load_all(run, error);
        if (status == PFW_OK)
            status = pfw_processes_load_for_lookups(&ranks->all, run->index.traces.items,
                                                    run->index.traces.count, error);
        __atomic_store_n(&ranks->is_loaded, status == PFW_OK, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&ranks->lock);
    return status;
}

pfw_status pfw_run_identify(pfw_run *run, pfw_producer *producer, bool wants_rank, pfw_error *error)
{
    pfw_process_identity identity = {.pid = producer->pid, .reference = producer->reference};

    if (!pfw_identities_find(pfw_identities_of(pfw_run_record(run, producer->trace)), &identity)) {
        PFW_TRY(load_all(run, error));
        pfw_processes_identify(&run->ranks->all, producer->trace, &identity);
    }
    producer->rank = wants_rank ? identity.rank : PFW_MISSING;
    producer->host = producer->declared_host = PFW_MISSING;
    if (!identity.host.length)
        return PFW_OK;
    PFW_TRY(pfw_names_resolve(run->names, producer->trace, identity.host, &producer->declared_host,
                              error));

    pfw_bytes declared = pfw_texts_get(run->texts, producer->declared_host);
    pfw_bytes host = pfw_host_without_rank(declared);

    producer->host =
        host.length == declared.length ? producer->declared_host : pfw_texts_add(run->texts, host);
    return producer->host == PFW_MISSING ? pfw_fail_memory(error) : PFW_OK;
}

pfw_status pfw_run_name_process(pfw_run *run, const pfw_producer *producer, pfw_cell *cell,
                                pfw_error *error)
{
    pfw_buffer text = {0};

    *cell = PFW_MISSING;
    if (producer->pid == PFW_MISSING)
        return PFW_OK;
    if (producer->host != PFW_MISSING) {
        pfw_buffer_add(&text, pfw_texts_get(run->texts, producer->host));
        if (producer->declared_host != producer->host) /* with one slash of the mark */
            pfw_buffer_add(&text,
                           pfw_bytes_after(pfw_texts_get(run->texts, producer->declared_host),
                                           text.length + 1));
        pfw_buffer_add_byte(&text, ':');
    }
    pfw_integer_write(&text, producer->pid);

    *cell = text.failed ? PFW_MISSING : pfw_texts_add(run->texts, pfw_buffer_bytes(&text));
    pfw_buffer_free(&text);
    return *cell == PFW_MISSING ? pfw_fail_memory(error) : PFW_OK;
}

pfw_status pfw_run_visit_hosts(pfw_run *run, void (*visit)(void *context, pfw_bytes host),
                               void *context, pfw_error *error)
{
    PFW_TRY(load_all(run, error));
    for (size_t at = 0; at < run->ranks->all.host_names.keys.count; at++)
        visit(context, run->ranks->all.host_names.keys.items[at]);
    return PFW_OK;
}

pfw_status pfw_run_visit_children(pfw_run *run, pfw_child_visitor *visit, void *context,
                                  pfw_error *error)
{
    const pfw_processes *all = &run->ranks->all;

    PFW_TRY(load_all(run, error));
    for (size_t at = 0; at < all->list.count; at++) {
        const pfw_process *process = &all->list.items[at];

        if (process->parent == PFW_NO_ID || process->rank != PFW_MISSING)
            continue;

        pfw_child child = {pfw_run_folder_cell(run, process->trace), PFW_MISSING, process->pid,
                           all->list.items[process->parent].pid};
        if (child.run_dir == PFW_MISSING)
            return pfw_fail_memory(error);
        if (process->host != PFW_NO_ID)
            PFW_TRY(pfw_names_resolve(run->names, process->trace,
                                      all->hosts.keys.items[process->host], &child.host, error));
        PFW_TRY(visit(context, &child, error));
    }
    return PFW_OK;
}
