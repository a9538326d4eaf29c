/* Ranks share the pending traces by size, and each writes segments of its own. Nothing names those
 * until rank 0 has heard from every rank and publishes them all, so a lost rank leaves the old
 * index as it was. */
#include "base/sort.h"
#include "index/refresh/team.h"

/* The slots of one rank. */
typedef PFW_ARRAY(pfw_slot *) portion;

typedef struct {
    const pfw_peers *peers;
    pfw_sidecar *sidecar;
    const pfw_compaction *how;
    portion *portions;
} team;

/* Restores a heap of ranks, least load first, after its top has grown. */
static void sift_down(pfw_pair *loads, size_t count)
{
    for (size_t at = 0, child = 1; child < count; at = child, child = 2 * at + 1) {
        pfw_pair parent = loads[at];

        child += child + 1 < count && loads[child + 1].key < loads[child].key;
        if (parent.key <= loads[child].key)
            break;
        loads[at] = loads[child];
        loads[child] = parent;
    }
}

static bool list_largest_first(pfw_slots *slots, pfw_pair *pending, size_t *count)
{
    for (size_t at = 0; at < slots->count; at++) {
        /* Even an empty trace costs an open. */
        int64_t bytes = (int64_t)pfw_slot_pending_bytes(&slots->items[at]) + 1;

        if (pfw_slot_is_pending(&slots->items[at]))
            pending[(*count)++] = (pfw_pair){.key = -bytes, .value = (int64_t)at};
    }
    return pfw_sort_pairs(pending, *count);
}

/* Gives each trace, largest first, to the rank with the least so far. */
static bool deal(team *self, pfw_slots *slots)
{
    unsigned rank_count = self->peers->count;
    pfw_pair *pending = calloc(slots->count + 1, sizeof *pending);
    pfw_pair *loads = calloc(rank_count, sizeof *loads);
    size_t count = 0;
    bool has_room = pending && loads && list_largest_first(slots, pending, &count);

    for (unsigned rank = 0; has_room && rank < rank_count; rank++)
        loads[rank].value = rank;
    for (size_t at = 0; has_room && at < count; at++) {
        has_room = PFW_PUSH(self->portions[loads[0].value], &slots->items[pending[at].value]);
        loads[0].key -= pending[at].key;
        sift_down(loads, rank_count);
    }
    free(pending);
    free(loads);
    return has_room;
}

static pfw_status put_assignment(pfw_buffer *out, const team *self, const portion *slots,
                                 pfw_error *error)
{
    pfw_records records = {0};

    if (!PFW_RESERVE(records, slots->count))
        return pfw_fail_memory(error);
    for (; records.count < slots->count; records.count++)
        records.items[records.count] = slots->items[records.count]->record;

    pfw_team_put_place(out, self->sidecar);
    pfw_put_unsigned(out, self->how->segment_bytes);
    pfw_put_unsigned(out, self->how->audience.reach);
    pfw_put_unsigned(out, self->how->audience.group);
    return pfw_team_put_records(out, self->sidecar, records, NULL, error);
}

/* A rank that gets an empty message has nothing to do, and its slots stay with rank 0. */
static void assign(team *self, unsigned rank)
{
    portion *slots = &self->portions[rank];
    pfw_buffer message = {0};
    pfw_error unused;

    if (slots->count && put_assignment(&message, self, slots, &unused) != PFW_OK) {
        pfw_buffer_free(&message);
        slots->count = 0;
    }
    self->peers->send(rank, &message);
    pfw_buffer_free(&message);
    for (size_t at = 0; at < slots->count; at++)
        slots->items[at]->state = PFW_SLOT_READY;
}

static pfw_status take_records(pfw_sidecar *sidecar, const portion *slots,
                               const pfw_catalog *catalog, pfw_error *error)
{
    for (size_t at = 0; at < slots->count; at++) {
        pfw_trace_record record = catalog->records[at];
        pfw_extent *extents =
            pfw_arena_array(&sidecar->storage, record.extent_count, sizeof *extents);

        if (!extents)
            return pfw_fail_memory(error);
        record.extents = memcpy(extents, record.extents, record.extent_count * sizeof *extents);
        slots->items[at]->record = record;
        slots->items[at]->is_news |= !record.failure_passes;
    }
    return PFW_OK;
}

static pfw_status take_reply(team *self, const portion *slots, pfw_bytes reply, pfw_error *error)
{
    pfw_sidecar *sidecar = self->sidecar;
    const pfw_segments *opened = &sidecar->store.segments;
    size_t next_new = opened->count;
    pfw_catalog catalog = {0};

    /* The records will point into it. */
    if (!(reply.data = pfw_arena_copy(&sidecar->storage, reply)))
        return pfw_fail_memory(error);

    pfw_wire in = pfw_wire_over(reply);
    PFW_TRY(pfw_get_outcome(&in, error));

    pfw_status status = pfw_team_get_records(&in, sidecar, &catalog, error);
    while (status == PFW_OK && next_new < opened->count)
        status = pfw_edition_adopt(self->how->edition, opened->items[next_new++], error);
    if (status == PFW_OK)
        status = take_records(sidecar, slots, &catalog, error);
    pfw_catalog_free(&catalog);
    return status;
}

/* Even after a failure, so that the edition comes to own, and to remove, what the others wrote. */
static pfw_status hear_all(team *self, pfw_status status, pfw_error *error)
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

static pfw_status build_together(team *self, pfw_slots *slots, const pfw_build_target *target,
                                 pfw_error *error)
{
    if (self->portions[1].count) {
        pfw_buffer order = {0};

        pfw_put_unsigned(&order, PFW_ORDER_BUILD);
        pfw_peers_broadcast(self->peers, &order);
        pfw_buffer_free(&order);
        for (unsigned rank = 1; rank < self->peers->count; rank++)
            assign(self, rank);
    }
    return hear_all(self, pfw_slots_build(slots, self->sidecar->home, target, error), error);
}

pfw_status pfw_team_build(pfw_sidecar *sidecar, pfw_slots *slots, const pfw_compaction *how,
                          const pfw_build_target *target, pfw_error *error)
{
    team self = {sidecar->options->peers, sidecar, how, NULL};

    PFW_TRY(pfw_store_locate(&sidecar->store, sidecar->site, error));
    self.portions = calloc(self.peers->count, sizeof *self.portions);
    if (!self.portions)
        return pfw_fail_memory(error);

    pfw_status status =
        deal(&self, slots) ? build_together(&self, slots, target, error) : pfw_fail_memory(error);
    for (unsigned rank = 0; rank < self.peers->count; rank++)
        free((void *)self.portions[rank].items);
    free(self.portions);
    return status;
}

static pfw_status build_assignment(pfw_sidecar *sidecar, pfw_compaction how, pfw_wire *in,
                                   pfw_buffer *reply, pfw_error *error)
{
    pfw_shelf *given = &sidecar->shelves[sidecar->site];
    pfw_build_target target = pfw_sidecar_target(sidecar, sidecar->options, how.edition);
    pfw_records records = {0};

    PFW_TRY(pfw_team_get_records(in, sidecar, &given->catalog, error));
    PFW_TRY(pfw_sidecar_adopt(sidecar, given, PFW_SLOT_NEW, error));
    PFW_TRY(pfw_slots_build(&sidecar->slots, sidecar->home, &target, error));
    PFW_TRY(pfw_edition_finish(how.edition, error));

    if (!PFW_RESERVE(records, sidecar->slots.count))
        return pfw_fail_memory(error);
    for (; records.count < sidecar->slots.count; records.count++)
        records.items[records.count] = sidecar->slots.items[records.count].record;

    pfw_put_outcome(reply, PFW_OK, error);
    PFW_TRY(
        pfw_team_put_records(reply, sidecar, records, pfw_edition_segments(how.edition), error));
    pfw_edition_hand_over(how.edition, how.audience);
    return PFW_OK;
}

static void serve_assignment(const pfw_run_options *options, pfw_wire *in)
{
    pfw_home home;
    pfw_sidecar sidecar = pfw_team_get_place(in, &home, options);
    pfw_compaction how = {.segment_bytes = pfw_get_unsigned(in)};
    pfw_buffer reply = {0};
    pfw_error error;

    how.audience.reach = pfw_get_unsigned(in);
    how.audience.group = (gid_t)pfw_get_unsigned(in);
    how.edition = pfw_edition_open(&sidecar.store, sidecar.site, how.segment_bytes);

    pfw_status status =
        how.edition ? build_assignment(&sidecar, how, in, &reply, &error) : pfw_fail_memory(&error);
    pfw_edition_close(how.edition);
    pfw_sidecar_close(&sidecar);

    if (status != PFW_OK) {
        pfw_buffer_free(&reply);
        pfw_put_outcome(&reply, status, &error);
    }
    options->peers->send(0, &reply);
    pfw_buffer_free(&reply);
}

void pfw_team_serve_build(const pfw_run_options *options)
{
    pfw_buffer assignment = {0};

    options->peers->receive(0, &assignment);

    pfw_wire in = pfw_wire_over(pfw_buffer_bytes(&assignment));
    if (in.left)
        serve_assignment(options, &in);
    pfw_buffer_free(&assignment);
}
