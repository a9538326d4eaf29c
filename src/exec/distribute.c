#include "exec/distribute.h"

#include "base/peers.h"
#include "exec/rows_batch.h"
#include "exec/rows_wire.h"
#include "index/refresh/distributed.h"

enum {
    ROWS_PIECE_BYTES = 8 << 20 /* a rank runs this far ahead of the output */
};

/* The ranks' states merge up a binomial tree where that makes them smaller. Otherwise every rank
 * is a child of rank 0, and nothing is sent twice. */
typedef struct {
    const pfw_peers *peers;
    bool is_tree;
    pfw_query_stats *stats;
} topology;

static unsigned parent_of(const topology *ranks)
{
    return ranks->is_tree ? ranks->peers->rank & (ranks->peers->rank - 1) : 0;
}

/* Children are numbered from 0. Gives 0 after the last. */
static unsigned child_of(const topology *ranks, unsigned number)
{
    unsigned rank = ranks->peers->rank;
    uint64_t distance = ranks->is_tree ? UINT64_C(1) << number : number + 1;
    bool is_own = !rank || (ranks->is_tree && !(rank & (2 * distance - 1)));

    return is_own && rank + distance < ranks->peers->count ? rank + (unsigned)distance : 0;
}

/* Every member of the stats is a counter. */
typedef union {
    pfw_query_stats stats;
    uint64_t counters[sizeof(pfw_query_stats) / sizeof(uint64_t)];
} counter_view;

/* A rank sends its parent any number of pieces, and hears after each whether more are wanted. Each
 * follows an empty message. A message that is not empty ends them, with its outcome and stats. */
static pfw_status send_piece(void *context, pfw_bytes piece, pfw_error *error)
{
    const topology *ranks = context;
    pfw_buffer reply = {0};

    (void)error;
    ranks->peers->send(parent_of(ranks), &(pfw_buffer){0});
    ranks->peers->send(parent_of(ranks),
                       &(pfw_buffer){.data = (char *)piece.data, .length = piece.length});
    ranks->peers->receive(parent_of(ranks), &reply);

    bool wants_more = reply.length;

    pfw_buffer_free(&reply);
    return wants_more ? PFW_OK : PFW_END;
}

static void send_outcome(const topology *ranks, pfw_status status, const pfw_error *error)
{
    counter_view view = {*ranks->stats};
    pfw_buffer message = {0};

    pfw_put_outcome(&message, status, error);
    for (size_t at = 0; at < PFW_COUNT_OF(view.counters); at++)
        pfw_put_unsigned(&message, view.counters[at]);
    ranks->peers->send(parent_of(ranks), &message);
    pfw_buffer_free(&message);
}

static pfw_status read_outcome(const topology *ranks, pfw_bytes message, pfw_error *error)
{
    counter_view view = {*ranks->stats};
    pfw_wire in = pfw_wire_over(message);
    pfw_status status = pfw_get_outcome(&in, error);

    for (size_t at = 0; at < PFW_COUNT_OF(view.counters); at++)
        view.counters[at] += pfw_get_unsigned(&in);
    *ranks->stats = view.stats;
    return status;
}

/* A piece of rows holds whole batches, which stay as they were: where a gzip member or a split file
 * ends depends on them. */
typedef struct {
    pfw_operator *into;
    PFW_ARRAY(pfw_bytes) batches;
} received_rows;

static pfw_status push_received(void *context, const pfw_task *task, pfw_error *error)
{
    const received_rows *received = context;
    pfw_wire in = pfw_wire_over(received->batches.items[task->item]);
    pfw_arena scratch = {0};
    pfw_rows rows;
    pfw_status status = pfw_rows_get(&in, &rows, &scratch, error);

    if (status == PFW_OK)
        status = pfw_push_rows(received->into, task, &rows, &scratch, error);
    pfw_arena_free(&scratch);
    return status;
}

static pfw_status load_rows(pfw_operator *into, pfw_bytes piece, pfw_error *error)
{
    received_rows received = {.into = into};
    pfw_status status = PFW_OK;

    for (pfw_wire in = pfw_wire_over(piece); status == PFW_OK && in.left;) {
        if (!PFW_PUSH(received.batches, pfw_get_string(&in)))
            status = pfw_fail_memory(error);
    }
    if (status == PFW_OK)
        status = pfw_parallel(into->execution->threads, received.batches.count, push_received,
                              &received, error);
    free(received.batches.items);
    return status;
}

/* Hears a child to its end even once the status is not PFW_OK, so that it is not left waiting. */
static pfw_status hear_child(const topology *ranks, unsigned child, pfw_operator *into,
                             pfw_status status, pfw_error *error)
{
    const pfw_peers *peers = ranks->peers;
    pfw_buffer message = {0};
    pfw_error later;

    for (peers->receive(child, &message); !message.length; peers->receive(child, &message)) {
        peers->receive(child, &message);
        peers->send(child, &(pfw_buffer){.data = &(char){1}, .length = status == PFW_OK});
        if (status == PFW_OK)
            status = (into->next ? into->methods->load
                                 : load_rows)(into, pfw_buffer_bytes(&message), error);
    }

    pfw_status theirs =
        read_outcome(ranks, pfw_buffer_bytes(&message), status == PFW_OK ? error : &later);

    pfw_buffer_free(&message);
    return status == PFW_OK ? theirs : status;
}

static pfw_status hear_children(const topology *ranks, pfw_operator *into, pfw_status status,
                                pfw_error *error)
{
    for (unsigned number = 0; child_of(ranks, number); number++)
        status = hear_child(ranks, child_of(ranks, number), into, status, error);
    return status;
}

static uint64_t cost_of(const pfw_trace_record *record)
{
    uint64_t text_bytes = 1;

    for (size_t at = 0; at < record->extent_count; at++)
        text_bytes += record->extents[at].text_bytes;
    return text_bytes;
}

/* Cuts the run's text into equal ranges. A trace belongs to the one that holds its middle. */
static pfw_bounds own_traces(const pfw_run *run)
{
    const pfw_peers *peers = run->options.peers;
    size_t count = run->index.traces.count;
    pfw_bounds traces = {0, -1};
    pfw_wide total = 0;
    pfw_wide before = 0;

    for (size_t trace = 0; trace < count; trace++)
        total += cost_of(pfw_run_record(run, trace));

    for (size_t trace = 0; trace < count; trace++) {
        uint64_t cost = cost_of(pfw_run_record(run, trace));
        pfw_wide owner = (before + cost / 2) * peers->count / total;

        traces.least += owner < peers->rank;
        traces.most += owner <= peers->rank;
        before += cost;
    }
    return traces;
}

/* The other ranks hold one run at a time, and a comparison asks about two. */
static bool share_run(pfw_run *run)
{
    const void **held = run->options.peers->held_run;

    if (*held != run && run->index.sharing == PFW_SHARED)
        run->index.sharing = PFW_NOT_YET_SHARED;
    if (run->index.sharing == PFW_NOT_YET_SHARED)
        *held = run;
    return pfw_index_broadcast(&run->index);
}

pfw_status pfw_distribute_feed(pfw_pipeline *pipeline, pfw_error *error)
{
    pfw_run *run = pipeline->execution.run;
    pfw_operator *shared = pipeline->shared;
    const topology ranks = {run->options.peers, pipeline->is_shared_state_small,
                            pipeline->execution.stats};
    pfw_buffer order = {0};

    if (!ranks.peers || !shared || pipeline->reads_nothing || !share_run(run))
        return pfw_pipeline_feed(pipeline, NULL, error);

    pfw_put_unsigned(&order, PFW_ORDER_QUERY);
    pfw_put_unsigned(&order, ranks.is_tree);
    pfw_plan_put(&order, pipeline->plan);
    pfw_peers_broadcast(ranks.peers, &order);
    pfw_buffer_free(&order);

    pfw_bounds traces = own_traces(run);
    pfw_status status = pfw_pipeline_feed(pipeline, &traces, error);

    if (status == PFW_OK && !shared->next && !pfw_deliver_wants_more(shared))
        status = PFW_END;
    status = hear_children(&ranks, shared, status, error);
    return status == PFW_END ? PFW_OK : status;
}

/* The sink of a rank that sends rows. */
typedef struct {
    topology ranks;
    PFW_ARRAY(struct packed_batch {
        pfw_buffer bytes;
        pfw_text_cache cache;
    })
    workers;
    pfw_buffer piece;
} row_sender;

static pfw_status pack_rows(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error)
{
    struct packed_batch *own = &((row_sender *)context)->workers.items[worker];

    own->bytes.length = 0;
    return pfw_rows_put(&own->bytes, rows, &own->cache, error);
}

static pfw_status flush_rows(row_sender *self, pfw_error *error)
{
    pfw_bytes piece = pfw_buffer_bytes(&self->piece);

    PFW_TRY(pfw_buffer_status(&self->piece, error));
    self->piece.length = 0;
    return piece.length ? send_piece(&self->ranks, piece, error) : PFW_OK;
}

static pfw_status queue_rows(void *context, unsigned worker, const pfw_rows *rows, pfw_error *error)
{
    row_sender *self = context;

    (void)rows;
    pfw_put_string(&self->piece, pfw_buffer_bytes(&self->workers.items[worker].bytes));
    return self->piece.length < ROWS_PIECE_BYTES ? PFW_OK : flush_rows(self, error);
}

static pfw_status serve(row_sender *self, pfw_run *run, const pfw_plan *plan, pfw_error *error)
{
    const pfw_rows_sink sink = {.render = pack_rows, .emit = queue_rows, .context = self};
    pfw_delivery delivery = {.sink = &sink};
    pfw_bounds traces = own_traces(run);
    pfw_pipeline pipeline;
    pfw_status status =
        pfw_pipeline_open(&pipeline, run, plan, &delivery, self->ranks.stats, error);
    pfw_operator *shared = pipeline.shared;

    if (status == PFW_OK && !PFW_EXTEND(self->workers, pipeline.execution.threads))
        status = pfw_fail_memory(error);
    if (status == PFW_OK)
        status = pfw_pipeline_feed(&pipeline, &traces, error);
    if (status == PFW_OK)
        status = pfw_pipeline_finish(&pipeline, shared, error);
    status = hear_children(&self->ranks, shared, status, error);
    if (status == PFW_OK)
        status = shared->next ? shared->methods->save(shared, send_piece, &self->ranks, error)
                              : flush_rows(self, error);
    pfw_pipeline_close(&pipeline);
    return status;
}

void pfw_plan_serve(pfw_run *run)
{
    pfw_wire order = pfw_wire_over(run->options.peers->order);
    pfw_query_stats stats = {0};
    row_sender self = {.ranks = {run->options.peers, pfw_get_unsigned(&order), &stats}};
    pfw_plan *plan = pfw_plan_get(&order);
    pfw_error error;

    /* Whatever happens, it is rank 0 that tells of it. */
    send_outcome(&self.ranks, serve(&self, run, plan, &error), &error);

    for (size_t worker = 0; worker < self.workers.count; worker++) {
        pfw_buffer_free(&self.workers.items[worker].bytes);
        pfw_text_cache_free(&self.workers.items[worker].cache);
    }
    free(self.workers.items);
    pfw_buffer_free(&self.piece);
    pfw_plan_close(plan);
}
