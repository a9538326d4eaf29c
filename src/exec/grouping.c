/* The consumer that fills groups: from a part's summary where its keys are constant and the
 * measures allow, and otherwise from rows, a column at a time. */
#include "exec/caveats.h"
#include "exec/groups.h"
#include "exec/placer.h"

typedef struct {
    pfw_groups *groups;
    pfw_placer placer;
    PFW_ARRAY(uint32_t) row_groups;
    PFW_ARRAY(pfw_cell) cells;  /* a measure's cells without aggregated rows */
    PFW_ARRAY(uint8_t) caveats; /* of each row */
} worker_state;

typedef struct {
    const pfw_request *request;
    int64_t origin_ns;
    worker_state *workers;
} grouping;

static pfw_digest digest_of_part(const grouping *self, const pfw_part *part, pfw_measure measure)
{
    if (measure.keeps == PFW_KEEP_CALLS)
        return (pfw_digest){.count = part->entry->calls};
    if (measure.keeps == PFW_KEEP_INTERVALS)
        return pfw_digest_of_part(part, PFW_FIELD_END, self->origin_ns);
    return pfw_digest_of_part(part, self->request->fields.items[measure.field].id, self->origin_ns);
}

static pfw_need judge(void *context, const pfw_part *part)
{
    const grouping *self = context;
    const pfw_request *request = self->request;

    if (pfw_caveats_of_series(request, part->series->flags) & PFW_CAVEAT_DROPPED)
        return PFW_NEEDS_SUMMARY;
    if (!pfw_part_has_one_group(&self->workers[0].placer, part))
        return PFW_NEEDS_ROWS;

    for (size_t at = 0; at < request->measures.count; at++) {
        pfw_measure measure = request->measures.items[at];

        if (pfw_tally_needs(measure.keeps) & ~digest_of_part(self, part, measure).known)
            return PFW_NEEDS_ROWS;
    }
    return PFW_NEEDS_SUMMARY;
}

static void note_caveats(pfw_groups *groups, unsigned caveats, unsigned flags, uint64_t calls)
{
    if (caveats & PFW_CAVEAT_LEFT_OUT)
        groups->left_out += calls;
    if (caveats & PFW_CAVEAT_ESTIMATED) {
        groups->estimated += calls;
        groups->aggregated_flags |= flags;
    }
}

static pfw_status take_whole(void *context, unsigned worker, const pfw_part *part, pfw_error *error)
{
    const grouping *self = context;
    worker_state *own = &self->workers[worker];
    unsigned caveats = pfw_caveats_of_series(self->request, part->series->flags);

    note_caveats(own->groups, caveats, part->series->flags, part->entry->calls);
    if (caveats & PFW_CAVEAT_DROPPED)
        return PFW_OK;

    uint32_t group = pfw_place_part(&own->placer, &own->groups->keys, part);
    if (group == PFW_NO_ID || !pfw_groups_reserve(own->groups))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < own->groups->tally_count; at++) {
        pfw_tally *tally = &own->groups->tallies[at];
        pfw_digest digest = digest_of_part(self, part, self->request->measures.items[at]);

        pfw_tally_add_digest(tally, group, &digest);
        pfw_ledger_tidy(&tally->ledger, own->groups->keys.count);
    }
    return PFW_OK;
}

/* Starts each row's caveats: one whose calls may differ in a key belongs to no group. */
static pfw_status mark_spread_keys(const pfw_request *request, pfw_batch *rows,
                                   const pfw_aggregated *const *aggregated, uint8_t *caveats,
                                   pfw_error *error)
{
    for (size_t row = 0; row < rows->count; row++)
        caveats[row] = 0;
    for (size_t at = 0; at < request->key_spreads.count; at++) {
        const pfw_cell *sums = NULL;

        PFW_TRY(pfw_batch_cells(rows, request->key_spreads.items[at], rows->pool, &sums, error));
        for (size_t row = 0; row < rows->count; row++) {
            if (aggregated[row] && aggregated[row]->calls > 1 && sums[row] != PFW_MISSING)
                caveats[row] = PFW_CAVEAT_DROPPED | PFW_CAVEAT_LEFT_OUT;
        }
    }
    return PFW_OK;
}

/* Notes the caveats of the aggregated rows, and drops those that belong to no group. */
static pfw_status screen_aggregated(const grouping *self, worker_state *own, pfw_batch *rows,
                                    pfw_error *error)
{
    const pfw_aggregated *const *aggregated = NULL;
    const uint32_t *parts = NULL;
    uint32_t *kept = own->row_groups.items;
    size_t kept_count = 0;

    PFW_TRY(pfw_batch_aggregated(rows, &aggregated, error));
    PFW_TRY(pfw_batch_parts(rows, &parts, error));
    PFW_TRY(mark_spread_keys(self->request, rows, aggregated, own->caveats.items, error));
    for (uint32_t row = 0; row < rows->count; row++) {
        unsigned flags = rows->parts[parts[row]].series->flags;
        unsigned caveats = own->caveats.items[row] ? own->caveats.items[row]
                                                   : pfw_caveats_of_series(self->request, flags);

        if (aggregated[row])
            note_caveats(own->groups, caveats, flags, (uint64_t)aggregated[row]->calls);
        if (!(caveats & PFW_CAVEAT_DROPPED)) {
            own->caveats.items[kept_count] = (uint8_t)caveats;
            kept[kept_count++] = row;
        }
    }
    if (kept_count < rows->count)
        pfw_batch_keep(rows, kept, kept_count);
    return PFW_OK;
}

/* An aggregated row of several calls has KEY_sum, KEY_min and KEY_max in place of an argument. */
static void add_spread(worker_state *own, pfw_tally *tally, size_t row, pfw_cell recorded,
                       uint64_t calls)
{
    uint32_t group = own->row_groups.items[row];
    pfw_digest digest = pfw_digest_of_value(recorded, 1);

    if (tally->keeps != PFW_KEEP_VALUES)
        pfw_tally_add_digest(tally, group, &digest);
    if (tally->keeps == PFW_KEEP_SUM)
        tally->sums.items[group].count += calls - 1;
    if (tally->keeps == PFW_KEEP_VALUES && !(own->caveats.items[row] & PFW_CAVEAT_LEFT_OUT)) {
        own->caveats.items[row] |= PFW_CAVEAT_LEFT_OUT;
        own->groups->left_out += calls;
    }
}

/* Adds the aggregated rows one by one, and leaves a copy of the cells in which they are missing. */
static void add_aggregated(worker_state *own, pfw_tally *tally, const pfw_field *field,
                           const pfw_aggregated *const *aggregated, size_t count,
                           const pfw_cell *cells, const pfw_cell *spreads)
{
    for (size_t row = 0; row < count; row++) {
        own->cells.items[row] = aggregated[row] ? PFW_MISSING : cells[row];
        if (!aggregated[row])
            continue;

        if (cells[row] != PFW_MISSING) {
            pfw_digest digest = pfw_digest_of_row(aggregated[row], field, cells[row]);

            pfw_tally_add_digest(tally, own->row_groups.items[row], &digest);
        } else if (spreads && spreads[row] != PFW_MISSING) {
            add_spread(own, tally, row, spreads[row], (uint64_t)aggregated[row]->calls);
        }
    }
}

static void add_calls(worker_state *own, pfw_tally *tally, const pfw_aggregated *const *aggregated,
                      size_t count)
{
    pfw_tally_add_rows(tally, own->row_groups.items, NULL, NULL, count);
    for (size_t row = 0; aggregated && row < count; row++)
        if (aggregated[row])
            tally->calls.items[own->row_groups.items[row]] += (uint64_t)aggregated[row]->calls - 1;
}

static pfw_status add_measure(const grouping *self, worker_state *own, size_t at, pfw_batch *rows,
                              pfw_error *error)
{
    pfw_measure measure = self->request->measures.items[at];
    pfw_tally *tally = &own->groups->tallies[at];
    const pfw_aggregated *const *aggregated = NULL;
    const pfw_cell *cells = NULL;
    const pfw_cell *more = NULL;

    if (rows->has_aggregated)
        PFW_TRY(pfw_batch_aggregated(rows, &aggregated, error));
    if (measure.keeps == PFW_KEEP_CALLS) {
        add_calls(own, tally, aggregated, rows->count);
        return PFW_OK;
    }

    PFW_TRY(pfw_batch_cells(rows, measure.field, rows->pool, &cells, error));
    if (measure.companion != PFW_NO_FIELD && (aggregated || measure.keeps == PFW_KEEP_INTERVALS))
        PFW_TRY(pfw_batch_cells(rows, measure.companion, rows->pool, &more, error));
    if (aggregated) {
        add_aggregated(own, tally, &self->request->fields.items[measure.field], aggregated,
                       rows->count, cells, more);
        cells = own->cells.items;
    }
    pfw_tally_add_rows(tally, own->row_groups.items, cells, more, rows->count);
    pfw_ledger_tidy(&tally->ledger, own->groups->keys.count);
    return PFW_OK;
}

static pfw_status take_rows(void *context, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    const grouping *self = context;
    worker_state *own = &self->workers[task->worker];

    if (!PFW_RESERVE(own->row_groups, rows->count) || !PFW_RESERVE(own->cells, rows->count) ||
        !PFW_RESERVE(own->caveats, rows->count))
        return pfw_fail_memory(error);
    if (rows->has_aggregated)
        PFW_TRY(screen_aggregated(self, own, rows, error));
    if (!rows->count)
        return PFW_OK;

    PFW_TRY(pfw_place_rows(&own->placer, &own->groups->keys, rows, own->row_groups.items, error));
    if (!pfw_groups_reserve(own->groups))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < own->groups->tally_count; at++)
        PFW_TRY(add_measure(self, own, at, rows, error));
    return PFW_OK;
}

static pfw_status scan(pfw_answer *answer, grouping *self, pfw_groups *partials, pfw_error *error)
{
    const pfw_request *request = answer->request;
    pfw_consumer consumer = {
        .need = judge, .take_summary = take_whole, .take_batch = take_rows, .context = self};

    for (size_t at = 0; at < request->measures.count; at++)
        consumer.wants_sketches |= request->measures.items[at].keeps == PFW_KEEP_BINS;

    for (unsigned worker = 0; worker < answer->threads; worker++)
        self->workers[worker] =
            (worker_state){.groups = &partials[worker],
                           .placer = {.request = request, .origin_ns = self->origin_ns}};
    return pfw_answer_scan(answer, &consumer, error);
}

pfw_status pfw_groups_collect(pfw_answer *answer, pfw_groups *partials, pfw_error *error)
{
    grouping self = {answer->request, answer->origin_ns, NULL};

    self.workers = calloc(answer->threads, sizeof *self.workers);
    if (!self.workers)
        return pfw_fail_memory(error);

    pfw_status status = scan(answer, &self, partials, error);
    for (worker_state *own = self.workers; own < self.workers + answer->threads; own++) {
        pfw_placer_free(&own->placer);
        free(own->row_groups.items);
        free(own->cells.items);
        free(own->caveats.items);
    }
    free(self.workers);
    return status;
}
