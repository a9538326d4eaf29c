/* Ranks share the pending traces by size, and each writes segments of its own. Nothing names those
 * until rank 0 has heard from every rank and publishes them all, so a lost rank leaves the old
 * index as it was. */
#include "base/sort.h"
#include "index/refresh/distributed.h"

/* The entries of one rank. */
typedef PFW_ARRAY(pfw_trace_entry *) portion;

typedef struct {
    const pfw_peers *peers;
    pfw_folder_index *folder_index;
    const pfw_compaction *how;
    portion *portions;
} coordinator;

static bool list_largest_first(pfw_trace_entries *entries, pfw_pair *pending, size_t *count)
{
    for (size_t at = 0; at < entries->count; at++) {
        /* Even an empty trace costs an open. */
        int64_t bytes = (int64_t)pfw_trace_entry_pending_bytes(&entries->items[at]) + 1;

        if (pfw_trace_entry_is_pending(&entries->items[at]))
            pending[(*count)++] = (pfw_pair){.key = -bytes, .value = (int64_t)at};
    }
    return pfw_sort_pairs(pending, *count);
}

/* Gives each trace, largest first, to the rank with the least so far. */
static bool partition(coordinator *self, pfw_trace_entries *entries)
{
    unsigned rank_count = self->peers->count;
    pfw_pair *pending = calloc(entries->count + 1, sizeof *pending);
    pfw_pair *loads = calloc(rank_count, sizeof *loads);
    size_t count = 0;
    bool has_room = pending && loads && list_largest_first(entries, pending, &count);

    for (unsigned rank = 0; has_room && rank < rank_count; rank++)
        loads[rank].value = rank;
    for (size_t at = 0; has_room && at < count; at++) {
        has_room = PFW_PUSH(self->portions[loads[0].value], &entries->items[pending[at].value]);
        loads[0].key -= pending[at].key;
        pfw_pairs_replace_least(loads, rank_count, loads[0]);
    }
    free(pending);
    free(loads);
    return has_room;
}

static pfw_status put_assignment(pfw_buffer *out, const coordinator *self, const portion *entries,
                                 pfw_error *error)
{
    pfw_records records = {0};

    if (!PFW_RESERVE(records, entries->count))
        return pfw_fail_memory(error);
    for (; records.count < entries->count; records.count++)
        records.items[records.count] = entries->items[records.count]->record;

    pfw_distributed_put_place(out, self->folder_index);
    pfw_put_unsigned(out, self->how->segment_bytes);
    pfw_put_unsigned(out, self->how->readers.scope);
    pfw_put_unsigned(out, self->how->readers.group);
    return pfw_distributed_put_records(out, self->folder_index, records, NULL, error);
}

/* A rank that gets an empty message has nothing to do, and its entries stay with rank 0. */
static void assign(coordinator *self, unsigned rank)
{
    portion *entries = &self->portions[rank];
    pfw_buffer message = {0};
    pfw_error unused;

    if (entries->count && put_assignment(&message, self, entries, &unused) != PFW_OK) {
        pfw_buffer_free(&message);
        entries->count = 0;
    }
    self->peers->send(rank, &message);
    pfw_buffer_free(&message);
    for (size_t at = 0; at < entries->count; at++)
        entries->items[at]->state = PFW_ENTRY_READY;
}

static pfw_status take_records(pfw_folder_index *folder_index, const portion *entries,
                               const pfw_catalog *catalog, pfw_error *error)
{
    for (size_t at = 0; at < entries->count; at++) {
        pfw_trace_record record = catalog->records[at];
        pfw_extent *extents =
            pfw_arena_array(&folder_index->storage, record.extent_count, sizeof *extents);

        if (!extents)
            return pfw_fail_memory(error);
        record.extents = memcpy(extents, record.extents, record.extent_count * sizeof *extents);
        entries->items[at]->record = record;
        entries->items[at]->is_unsaved |= !record.is_failure_transient;
    }
    return PFW_OK;
}

static pfw_status take_reply(coordinator *self, const portion *entries, pfw_bytes reply,
                             pfw_error *error)
{
    pfw_folder_index *folder_index = self->folder_index;
    const pfw_segments *opened = &folder_index->store.segments;
    size_t next_new = opened->count;
    pfw_catalog catalog = {0};

    /* The records will point into it. */
    if (!(reply.data = pfw_arena_copy(&folder_index->storage, reply)))
        return pfw_fail_memory(error);

    pfw_wire in = pfw_wire_over(reply);
    PFW_TRY(pfw_get_outcome(&in, error));

    pfw_status status = pfw_distributed_get_records(&in, folder_index, &catalog, error);
    while (status == PFW_OK && next_new < opened->count)
        status = pfw_transaction_adopt(self->how->transaction, opened->items[next_new++], error);
    if (status == PFW_OK)
        status = take_records(folder_index, entries, &catalog, error);
    pfw_catalog_free(&catalog);
    return status;
}

/* Even after a failure, so that the transaction comes to own, and to remove, what the others wrote.
 */
static pfw_status receive_all(coordinator *self, pfw_status status, pfw_error *error)
{
    pfw_buffer reply = {0};
    pfw_error later;

    for (unsigned rank = 1; rank < self->peers->count; rank++) {
        if (!self->portions[rank].count)
            continue;
        self->peers->receive(rank, &reply);

        pfw_status theirs = take_reply(self, &self->portions[rank], pfw_buffer_bytes(&reply),
                                       status == PFW_OK ? error : &later);
        status = status == PFW_OK ? theirs : status;
    }
    pfw_buffer_free(&reply);
    return status;
}

static pfw_status build_together(coordinator *self, pfw_trace_entries *entries,
                                 const pfw_build_target *target, pfw_error *error)
{
    if (self->portions[1].count) {
        pfw_buffer order = {0};

        pfw_put_unsigned(&order, PFW_ORDER_BUILD);
        pfw_peers_broadcast(self->peers, &order);
        pfw_buffer_free(&order);
        for (unsigned rank = 1; rank < self->peers->count; rank++)
            assign(self, rank);
    }
    return receive_all(
        self, pfw_trace_entries_build(entries, self->folder_index->folder, target, error), error);
}

pfw_status pfw_distributed_build(pfw_folder_index *folder_index, pfw_trace_entries *entries,
                                 const pfw_compaction *how, const pfw_build_target *target,
                                 pfw_error *error)
{
    coordinator self = {folder_index->options->peers, folder_index, how, NULL};

    PFW_TRY(pfw_store_locate(&folder_index->store, folder_index->location, error));
    self.portions = calloc(self.peers->count, sizeof *self.portions);
    if (!self.portions)
        return pfw_fail_memory(error);

    pfw_status status = partition(&self, entries) ? build_together(&self, entries, target, error)
                                                  : pfw_fail_memory(error);
    for (unsigned rank = 0; rank < self.peers->count; rank++)
        free((void *)self.portions[rank].items);
    free(self.portions);
    return status;
}

static pfw_status build_assignment(pfw_folder_index *folder_index, pfw_compaction how, pfw_wire *in,
                                   pfw_buffer *reply, pfw_error *error)
{
    pfw_loaded_index *given = &folder_index->loaded[folder_index->location];
    pfw_extent_sink sink = {.folder_index = folder_index, .transaction = how.transaction};
    pfw_build_target target = pfw_extent_sink_target(&sink, folder_index->options);
    pfw_records records = {0};

    PFW_TRY(pfw_distributed_get_records(in, folder_index, &given->catalog, error));
    PFW_TRY(pfw_folder_index_adopt(folder_index, given, PFW_ENTRY_NEW, error));
    PFW_TRY(pfw_trace_entries_build(&folder_index->entries, folder_index->folder, &target, error));
    PFW_TRY(pfw_transaction_finish(how.transaction, error));

    if (!PFW_RESERVE(records, folder_index->entries.count))
        return pfw_fail_memory(error);
    for (; records.count < folder_index->entries.count; records.count++)
        records.items[records.count] = folder_index->entries.items[records.count].record;

    pfw_put_outcome(reply, PFW_OK, error);
    PFW_TRY(pfw_distributed_put_records(reply, folder_index, records,
                                        pfw_transaction_segments(how.transaction), error));
    pfw_transaction_hand_over(how.transaction, how.readers);
    return PFW_OK;
}

static void serve_assignment(const pfw_run_options *options, pfw_wire *in)
{
    pfw_trace_folder folder;
    pfw_folder_index folder_index = pfw_distributed_get_place(in, &folder, options);
    pfw_compaction how = {.segment_bytes = pfw_get_unsigned(in)};
    pfw_buffer reply = {0};
    pfw_error error;

    how.readers.scope = pfw_get_unsigned(in);
    how.readers.group = (gid_t)pfw_get_unsigned(in);
    how.transaction =
        pfw_transaction_open(&folder_index.store, folder_index.location, how.segment_bytes);

    pfw_status status = how.transaction ? build_assignment(&folder_index, how, in, &reply, &error)
                                        : pfw_fail_memory(&error);
    pfw_transaction_close(how.transaction);
    pfw_folder_index_close(&folder_index);

    if (status != PFW_OK) {
        pfw_buffer_free(&reply);
        pfw_put_outcome(&reply, status, &error);
    }
    options->peers->send(0, &reply);
    pfw_buffer_free(&reply);
}

void pfw_distributed_serve_build(const pfw_run_options *options)
{
    pfw_buffer assignment = {0};

    options->peers->receive(0, &assignment);

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&assignment));
    if (in.left)
        serve_assignment(options, &in);
    pfw_buffer_free(&assignment);
}
