/* Rank 0 sends its list of traces to the others, so that all answer from the same bytes of a run
 * that may be growing, and each trace costs one stat however many ranks there are. */
#include "index/refresh/team.h"

static pfw_status put_home(pfw_buffer *out, const pfw_index *index, const pfw_sidecar *sidecar,
                           size_t *next_trace, pfw_error *error)
{
    pfw_records records = {0};
    size_t end = *next_trace;

    while (end < index->traces.count && index->traces.items[end].home == sidecar->home)
        end++;
    if (!PFW_RESERVE(records, end - *next_trace))
        return pfw_fail_memory(error);
    while (*next_trace < end)
        records.items[records.count++] = *index->traces.items[(*next_trace)++].record;

    pfw_team_put_place(out, sidecar);
    return pfw_team_put_records(out, sidecar, records, NULL, error);
}

static pfw_status put_index(pfw_buffer *out, const pfw_index *index, pfw_error *error)
{
    size_t next_trace = 0;

    pfw_put_unsigned(out, PFW_ORDER_OPEN);
    pfw_put_unsigned(out, index->homes->count);
    for (size_t at = 0; at < index->homes->count; at++)
        PFW_TRY(put_home(out, index, &index->homes->sidecars[at], &next_trace, error));
    return PFW_OK;
}

/* Hears every rank, and gives the first failure. */
static pfw_status hear_outcomes(const pfw_peers *peers, pfw_buffer *message, pfw_error *error)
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

bool pfw_team_share(pfw_index *index)
{
    const pfw_run_options *options = index->homes->options;
    pfw_buffer message = {0};
    pfw_error error;

    if (index->sharing != PFW_NOT_YET_SHARED)
        return index->sharing == PFW_SHARED;

    pfw_status status = put_index(&message, index, &error);
    if (status == PFW_OK) {
        pfw_peers_broadcast(options->peers, &message);
        status = hear_outcomes(options->peers, &message, &error);
    }
    pfw_buffer_free(&message);

    if (status != PFW_OK)
        pfw_notice(options, "%s; rank 0 answers alone", error.message);
    index->sharing = status == PFW_OK ? PFW_SHARED : PFW_UNSHAREABLE;
    return status == PFW_OK;
}

pfw_status pfw_team_join(pfw_index *index, const pfw_run_options *options, pfw_error *error)
{
    struct pfw_index_homes *homes = calloc(1, sizeof *homes);
    pfw_bytes order = options->peers->order;

    *index = (pfw_index){.homes = homes};
    if (!homes || !(order.data = pfw_arena_copy(&homes->storage, order)))
        return pfw_fail_memory(error);

    pfw_wire in = pfw_wire_over(order);
    size_t count = pfw_get_count(&in);

    homes->options = options;
    homes->sidecars = pfw_arena_array(&homes->storage, count, sizeof *homes->sidecars);
    if (!homes->sidecars || !PFW_EXTEND(index->listing.homes, count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < count; at++) {
        pfw_sidecar *sidecar = &homes->sidecars[homes->count++];

        *sidecar = pfw_team_get_place(&in, &index->listing.homes.items[at], options);
        sidecar->trusted = &sidecar->shelves[sidecar->site];
        PFW_TRY(
            pfw_team_get_records(&in, sidecar, &sidecar->shelves[sidecar->site].catalog, error));
    }
    return pfw_index_gather(index, error);
}
