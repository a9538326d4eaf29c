/* Keeps the dictionary of paths in step with the traces: in the store when a catalog is published,
 * and in scratch for a run that is not exactly one catalog's traces. */
#include <malloc.h>

#include "base/peers.h"
#include "index/refresh/folders.h"
#include "index/refresh/tail.h"

enum {
    SCRATCH_MEMORY_BYTES = 2 << 20
};

static pfw_status store_paths(pfw_path_dictionary *dictionary, const pfw_snapshot *before,
                              const pfw_path_update *update, pfw_readers readers, pfw_error *error)
{
    pfw_status status = pfw_path_dictionary_open(dictionary, before, error);

    if (status == PFW_DAMAGED) /* it is about to be replaced */
        pfw_path_dictionary_close(dictionary);
    else
        PFW_TRY(status);
    PFW_TRY(pfw_path_dictionary_update(dictionary, update, error));

    const pfw_kv *base = dictionary->tables[PFW_PATHS_BASE].values;
    if (base != before->tables[PFW_KV_PATHS])
        return PFW_OK;
    return pfw_transaction_carry(update->transaction, PFW_KV_PATHS, base, readers, error);
}

pfw_status pfw_folder_index_store_paths(pfw_folder_index *folder_index,
                                        const pfw_catalog_source *source, const pfw_compaction *how,
                                        pfw_error *error)
{
    static const pfw_snapshot nothing;
    pfw_path_update update = {{source->traces, source->trace_count, folder_index->folder},
                              folder_index->options,
                              .transaction = how->transaction};
    pfw_path_dictionary dictionary = {0};

    /* What the build has freed lies in pieces that the sort could not use. */
    malloc_trim(0);

    /* An old base may hold the paths of a private trace that is gone. */
    bool starts_anew = how->moves_all || folder_index->options->force;
    pfw_status status = store_paths(
        &dictionary, starts_anew ? &nothing : &pfw_folder_index_current(folder_index)->snapshot,
        &update, how->readers, error);

    pfw_path_dictionary_close(&dictionary);
    return status;
}

void pfw_folder_index_drop_paths(pfw_folder_index *folder_index)
{
    for (pfw_location location = 0; location < PFW_LOCATION_COUNT; location++)
        pfw_snapshot_drop_paths(&folder_index->loaded[location].snapshot);
}

/* A peer was sent records alone. Whatever index it finds, the extents' keys say what is of use. */
static void load_for_peer(pfw_folder_index *folder_index)
{
    pfw_loaded_index *loaded = folder_index->trusted;
    pfw_error ignored;

    if (!pfw_snapshot_exists(&loaded->snapshot) &&
        pfw_store_load(&folder_index->store, folder_index->location, &loaded->snapshot, &ignored) !=
            PFW_OK)
        pfw_snapshot_clear(&loaded->snapshot);
}

static size_t count_spent(const void *index, size_t trace)
{
    return ((const pfw_index *)index)->tails[trace].spent_extents;
}

static pfw_status update_in_scratch(const pfw_index *index, pfw_path_dictionary *dictionary,
                                    pfw_error *error)
{
    pfw_path_update update = {
        pfw_index_trace_list(index),
        index->folders->options,
        pfw_transaction_open_scratch(&index->folders->indexes[0].store, SCRATCH_MEMORY_BYTES),
        .keeps_base = true,
        .count_unneeded = index->tails ? count_spent : NULL,
        .context = index};
    pfw_status status = update.transaction ? pfw_path_dictionary_update(dictionary, &update, error)
                                           : pfw_fail_memory(error);

    pfw_transaction_close(update.transaction);
    return status;
}

pfw_status pfw_index_open_paths(const pfw_index *index, pfw_path_dictionary *dictionary,
                                pfw_error *error)
{
    const pfw_peers *peers = index->folders->options->peers;
    pfw_folder_index *first = &index->folders->indexes[0];

    if (peers && peers->rank)
        load_for_peer(first);

    const pfw_loaded_index *loaded =
        first->trusted ? first->trusted : pfw_folder_index_current(first);
    PFW_TRY(pfw_path_dictionary_open(dictionary, &loaded->snapshot, error));

    /* A catalog that is read by pages is the whole run, and was published with these tables. */
    if (index->page_count && dictionary->tables[PFW_PATHS_BASE].values)
        return PFW_OK;
    PFW_TRY(pfw_index_load_traces(index, 0, index->traces.count, error));
    if (pfw_path_dictionary_fits(dictionary, pfw_index_trace_list(index)))
        return PFW_OK;
    return update_in_scratch(index, dictionary, error);
}
