/* Rank 0 sends its list of traces to the others, so that all answer from the same bytes of a run
 * that may be growing, and each trace costs one stat however many ranks there are. */
#include "index/refresh/distributed.h"

static pfw_status put_folder(pfw_buffer *out, const pfw_index *index,
                             const pfw_folder_index *folder_index, size_t *next_trace,
                             pfw_error *error)
{
    pfw_records records = {0};
    size_t end = *next_trace;

    while (end < index->traces.count && index->traces.items[end].folder == folder_index->folder)
        end++;
    if (!PFW_RESERVE(records, end - *next_trace))
        return pfw_fail_memory(error);
    while (*next_trace < end)
        records.items[records.count++] = *index->traces.items[(*next_trace)++].record;

    pfw_distributed_put_place(out, folder_index);
    return pfw_distributed_put_records(out, folder_index, records, NULL, error);
}

static pfw_status put_index(pfw_buffer *out, const pfw_index *index, pfw_error *error)
{
    size_t next_trace = 0;

    PFW_TRY(pfw_index_load_traces(index, 0, index->traces.count, error));
    pfw_put_unsigned(out, PFW_ORDER_OPEN);
    pfw_put_text(out, index->shifts);
    pfw_put_unsigned(out, index->folders->count);
    for (size_t at = 0; at < index->folders->count; at++)
        PFW_TRY(put_folder(out, index, &index->folders->indexes[at], &next_trace, error));
    return PFW_OK;
}

/* Receives from every rank, and gives the first failure. */
static pfw_status receive_outcomes(const pfw_peers *peers, pfw_buffer *message, pfw_error *error)
{
    pfw_status result = PFW_OK;

    for (unsigned rank = 1; rank < peers->count; rank++) {
        peers->receive(rank, message);

        pfw_wire in = pfw_wire_over(pfw_buffer_bytes(message));
        if (result == PFW_OK)
            result = pfw_get_outcome(&in, error);
    }
    return result;
}

bool pfw_index_broadcast(pfw_index *index)
{
    const pfw_run_options *options = index->folders->options;
    pfw_buffer message = {0};
    pfw_error error;

    if (index->sharing != PFW_NOT_YET_SHARED)
        return index->sharing == PFW_SHARED;

    pfw_status status = put_index(&message, index, &error);
    if (status == PFW_OK) {
        pfw_peers_broadcast(options->peers, &message);
        status = receive_outcomes(options->peers, &message, &error);
    }
    pfw_buffer_free(&message);

    if (status != PFW_OK)
        pfw_notice(options, "%s; rank 0 answers alone", error.message);
    index->sharing = status == PFW_OK ? PFW_SHARED : PFW_UNSHAREABLE;
    return status == PFW_OK;
}

pfw_status pfw_index_receive(pfw_index *index, const pfw_run_options *options, pfw_error *error)
{
    struct pfw_index_folders *folders = calloc(1, sizeof *folders);
    pfw_bytes order = options->peers->order;

    *index = (pfw_index){.folders = folders};
    if (!folders || !(order.data = pfw_arena_copy(&folders->storage, order)))
        return pfw_fail_memory(error);

    pfw_wire in = pfw_wire_over(order);
    index->shifts = pfw_get_text(&in);

    size_t count = pfw_get_count(&in);
    folders->options = options;
    folders->indexes = pfw_arena_array(&folders->storage, count, sizeof *folders->indexes);
    if (!folders->indexes || !PFW_EXTEND(index->listing.folders, count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < count; at++) {
        pfw_folder_index *folder_index = &folders->indexes[folders->count++];

        *folder_index = pfw_distributed_get_place(&in, &index->listing.folders.items[at], options);
        folder_index->trusted = &folder_index->loaded[folder_index->location];
        PFW_TRY(pfw_distributed_get_records(
            &in, folder_index, &folder_index->loaded[folder_index->location].catalog, error));
    }
    return pfw_index_summarize(index, error);
}
