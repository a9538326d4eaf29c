#include "exec/sharing.h"

#include "exec/parcel.h"
#include "index/refresh/distributed.h"
#include "model/run.h"

enum {
    PARCEL_BYTES = 16 << 20 /* a rank runs this far ahead of the output */
};

/* No event of rank 0's own has so high an address. */
#define FIRST_PULLED_ADDRESS (UINT64_C(1) << 62)

/* A parcel is two messages, this and its contents. Unless it is the last, a reply says whether more
 * are wanted. */
static void send_parcel(const pfw_answer *answer, unsigned to, pfw_packer *packer, bool is_last,
                        pfw_status status, pfw_error *error)
{
    pfw_buffer label = {0};

    if (status == PFW_OK)
        status = pfw_buffer_status(&packer->bytes, error);
    if (status != PFW_OK && status != PFW_END)
        pfw_buffer_free(&packer->bytes);

    pfw_put_unsigned(&label, is_last);
    pfw_put_outcome(&label, status, error);
    pfw_put_stats(&label, is_last ? answer->stats : (pfw_query_stats){0});
    answer->peers->send(to, &label);
    answer->peers->send(to, &packer->bytes);

    pfw_buffer_free(&label);
    pfw_packer_free(packer);
    *packer = (pfw_packer){.texts = answer->texts};
}

static pfw_status receive_parcel(pfw_answer *answer, unsigned from, pfw_buffer *contents,
                                 bool *is_last, pfw_error *error)
{
    answer->peers->receive(from, contents);

    pfw_wire label = pfw_wire_over(pfw_buffer_bytes(contents));
    *is_last = pfw_get_unsigned(&label);
    pfw_status status = pfw_get_outcome(&label, error);
    pfw_add_stats(&label, &answer->stats);

    answer->peers->receive(from, contents);
    return status;
}

static pfw_status merge_bytes(const pfw_answer *answer, pfw_groups *groups, pfw_buffer *contents,
                              pfw_error *error)
{
    pfw_unpacker unpacker = {.texts = answer->texts,
                             .in = pfw_wire_over(pfw_buffer_bytes(contents))};
    pfw_groups theirs;
    bool is_read = pfw_groups_start(&theirs, answer) && pfw_unpack_groups(&unpacker, &theirs);

    pfw_buffer_free(contents);
    free(unpacker.cells.items);

    bool is_merged = is_read && pfw_groups_merge(groups, &theirs);
    pfw_groups_free(&theirs);
    for (size_t at = 0; is_merged && at < groups->tally_count; at++)
        pfw_ledger_tidy(&groups->tallies[at].ledger, groups->keys.count);
    return is_merged ? PFW_OK : pfw_fail_memory(error);
}

/* Takes a rank's groups even after a failure, so that it is not left waiting. */
static pfw_status merge_from(pfw_answer *answer, unsigned from, pfw_groups *groups,
                             pfw_status status, pfw_error *error)
{
    pfw_buffer contents = {0};
    pfw_error later;
    bool is_last;
    pfw_status theirs =
        receive_parcel(answer, from, &contents, &is_last, status == PFW_OK ? error : &later);

    if (status == PFW_OK)
        status = theirs == PFW_OK ? merge_bytes(answer, groups, &contents, error) : theirs;
    pfw_buffer_free(&contents);
    return status;
}

pfw_status pfw_sharing_merge(pfw_answer *answer, pfw_groups *groups, pfw_status status,
                             pfw_error *error)
{
    const pfw_peers *peers = answer->peers;
    unsigned step = 1;

    if (!peers)
        return status;
    for (; !(peers->rank & step) && step < peers->count; step *= 2)
        if (peers->rank + step < peers->count)
            status = merge_from(answer, peers->rank + step, groups, status, error);
    answer->next_peer = peers->count;
    if (!peers->rank)
        return status;

    pfw_packer packer = {.texts = answer->texts};

    if (status == PFW_OK)
        pfw_pack_groups(&packer, groups);
    send_parcel(answer, peers->rank - step, &packer, true, status, error);
    return PFW_END;
}

static pfw_status receive_events(pfw_answer *answer, bool wants_more, pfw_buffer *contents,
                                 pfw_error *error)
{
    bool is_last;
    pfw_status status = receive_parcel(answer, answer->next_peer, contents, &is_last, error);

    if (is_last)
        answer->next_peer++;
    else
        answer->peers->send(answer->next_peer,
                            &(pfw_buffer){.data = &(char){1}, .length = wants_more});
    return status;
}

pfw_status pfw_sharing_pull(pfw_answer *answer, pfw_pile *pile, pfw_error *error)
{
    if (!answer->peers || answer->next_peer == answer->peers->count)
        return PFW_END;

    pfw_buffer contents = {0};
    pfw_status status = receive_events(answer, true, &contents, error);
    pfw_unpacker unpacker = {.texts = answer->texts,
                             .in = pfw_wire_over(pfw_buffer_bytes(&contents))};

    while (status == PFW_OK && unpacker.in.left) {
        pfw_block *block =
            pfw_unpack_batch(&unpacker, pile, FIRST_PULLED_ADDRESS + answer->pulled_rows);

        answer->pulled_rows += block ? block->row_count : 0;
        if (!block || !pfw_pile_add(pile, block))
            status = pfw_fail_memory(error);
    }
    free(unpacker.cells.items);
    pfw_buffer_free(&contents);
    return status;
}

void pfw_sharing_finish(pfw_answer *answer)
{
    pfw_buffer contents = {0};
    pfw_error unwanted;

    while (answer->peers && answer->next_peer < answer->peers->count)
        (void)receive_events(answer, false, &contents, &unwanted);
    pfw_buffer_free(&contents);
}

static void put_query(pfw_buffer *out, const pfw_query *query)
{
    pfw_put_unsigned(out, query->selection != NULL);
    pfw_put_text(out, query->fields);
    pfw_put_unsigned(out, query->lines);
    pfw_put_text(out, query->group_by);
    pfw_put_signed(out, query->bucket_ns);
    pfw_put_text(out, query->aggregates);
    pfw_put_unsigned(out, query->approximate);
    pfw_put_text(out, query->sort);
    pfw_put_unsigned(out, query->limited);
    pfw_put_unsigned(out, query->limit);
}

static pfw_query get_query(pfw_wire *in, const pfw_selection *selection)
{
    pfw_query query = {.selection = pfw_get_unsigned(in) ? selection : NULL};

    query.fields = pfw_get_text(in);
    query.lines = pfw_get_unsigned(in);
    query.group_by = pfw_get_text(in);
    query.bucket_ns = pfw_get_signed(in);
    query.aggregates = pfw_get_text(in);
    query.approximate = pfw_get_unsigned(in);
    query.sort = pfw_get_text(in);
    query.limited = pfw_get_unsigned(in);
    query.limit = pfw_get_unsigned(in);
    return query;
}

static uint64_t cost_of(const pfw_trace_record *record)
{
    uint64_t text_bytes = 1;

    for (size_t at = 0; at < record->extent_count; at++)
        text_bytes += record->extents[at].text_bytes;
    return text_bytes;
}

/* Cuts the run's text into equal stretches. A trace belongs to the one that holds its middle. */
static void join(pfw_answer *answer, const pfw_peers *peers)
{
    size_t count = answer->run->index.traces.count;
    pfw_wide total = 0;
    pfw_wide before = 0;

    for (size_t trace = 0; trace < count; trace++)
        total += cost_of(pfw_run_record(answer->run, trace));

    answer->traces = (pfw_bounds){0, -1};
    for (size_t trace = 0; trace < count; trace++) {
        uint64_t cost = cost_of(pfw_run_record(answer->run, trace));
        pfw_wide owner = (before + cost / 2) * peers->count / total;

        answer->traces.least += owner < peers->rank;
        answer->traces.most += owner <= peers->rank;
        before += cost;
    }
    answer->peers = peers;
    answer->next_peer = peers->rank ? peers->count : 1;
}

void pfw_sharing_start(pfw_answer *answer)
{
    const pfw_peers *peers = answer->run->options.peers;
    const pfw_query *query = answer->request->query;
    pfw_buffer order = {0};

    /* The others know no selection but that of the command line. */
    answer->peers = NULL;
    if (!peers || (query->selection && query->selection != peers->selection) ||
        !pfw_index_broadcast(&answer->run->index))
        return;

    pfw_put_unsigned(&order, PFW_ORDER_QUERY);
    put_query(&order, query);
    pfw_peers_broadcast(peers, &order);
    pfw_buffer_free(&order);
    join(answer, peers);
}

/* The sink of a rank that follows. */
typedef struct {
    pfw_answer answer;
    pfw_packer packer;
} courier;

static pfw_status pack_events(void *context, unsigned worker, const pfw_table *batch,
                              pfw_error *error)
{
    courier *self = context;
    pfw_buffer reply = {0};

    (void)worker;
    pfw_pack_batch(&self->packer, batch);
    PFW_TRY(pfw_buffer_status(&self->packer.bytes, error));
    if (self->packer.bytes.length < PARCEL_BYTES)
        return PFW_OK;

    send_parcel(&self->answer, 0, &self->packer, false, PFW_OK, error);
    self->answer.peers->receive(0, &reply);

    bool wants_more = reply.length;
    pfw_buffer_free(&reply);
    return wants_more ? PFW_OK : PFW_END;
}

static void serve_events(courier *self, pfw_status status, pfw_error *error)
{
    pfw_request *request = self->answer.request;

    /* Rank 0 sorts again, so it needs the keys that are not shown too. */
    request->shown.count = 0;
    for (size_t field = 0; status == PFW_OK && field < request->fields.count; field++)
        if (!PFW_PUSH(request->shown, field))
            status = pfw_fail_memory(error);

    if (status == PFW_OK)
        status = pfw_answer_try(&self->answer, error);
    send_parcel(&self->answer, 0, &self->packer, true, status, error);
}

void pfw_sharing_serve(pfw_run *run)
{
    const pfw_peers *peers = run->options.peers;
    pfw_wire order = pfw_wire_over(peers->order);
    pfw_query query = get_query(&order, peers->selection);
    pfw_request request;
    pfw_error error;
    courier self = {.packer.texts = run->texts};
    pfw_sink sink = {.emit = pack_events, .context = &self};
    pfw_status status =
        pfw_request_parse(&request, &query, run->index.facts.aggregated_calls > 0, &error);

    self.answer = pfw_answer_of(run, &request, &sink);
    join(&self.answer, peers);

    /* Whatever happens, it is rank 0 that hears and tells of it. */
    if (!request.is_grouped)
        serve_events(&self, status, &error);
    else if (status == PFW_OK)
        status = pfw_answer_try(&self.answer, &error);
    else
        status = pfw_sharing_merge(&self.answer, NULL, status, &error);

    (void)status;
    free(self.answer.columns);
    pfw_request_free(&request);
}
