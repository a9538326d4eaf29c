/* Sorted events. With a limit, the pile is trimmed as it grows and its last row becomes the bar:
 * parts that cannot reach the bar are skipped, and other fields and lines are read only for the
 * rows that pass it. */
#include <pthread.h>
#include <stdatomic.h>

#include "exec/digest.h"
#include "exec/sharing.h"

typedef struct {
    PFW_ARRAY(pfw_cell) bar;
    PFW_ARRAY(uint32_t) kept;
    PFW_ARRAY(uint32_t) tied;
    PFW_ARRAY(bool) passes;
    pfw_arena blocks; /* unless there is a limit, when they come and go */
} scratch;

typedef struct {
    pfw_answer *answer;
    const pfw_request *request;
    bool needs_single_calls; /* so aggregated rows are left out */
    scratch *scratches;      /* for each worker */
    atomic_uint_least64_t left_out;

    pthread_mutex_t lock; /* over the pile and the bar */
    pfw_pile pile;
    const pfw_cell *bar;         /* a row of the pile, or NULL */
    _Atomic pfw_cell bar_leader; /* its first sort key; until there is one, the last of all cells */
} ranking;

static bool is_left_out(const ranking *self, const pfw_part *part)
{
    return self->needs_single_calls && (part->series->flags & PFW_SERIES_AGGREGATED);
}

/* A cell that no event of the part comes before, by the first sort key. False if none is known. */
static bool best_cell(const ranking *self, const pfw_part *part, pfw_cell *best)
{
    pfw_sort_key key = self->request->order.items[0];
    pfw_digest digest =
        pfw_digest_of_part(part, self->request->fields.items[key.cell].id, self->answer->origin_ns);

    *best = key.is_descending ? digest.most : digest.least;
    if ((part->series->flags & PFW_SERIES_AGGREGATED) && key.type == PFW_TYPE_BYTES)
        return false; /* nothing holds a row's mean within the bounds that it records */
    return digest.known & PFW_KNOWS_BOUNDS;
}

static pfw_need judge(void *context, const pfw_part *part)
{
    ranking *self = context;
    pfw_cell best;

    if (is_left_out(self, part))
        return PFW_NEEDS_SUMMARY;
    if (best_cell(self, part, &best) &&
        pfw_cells_compare(self->answer->texts, self->request->order.items[0], best,
                          self->bar_leader) > 0)
        return PFW_NEEDS_NOTHING;
    return PFW_NEEDS_ROWS;
}

static int64_t promise(void *context, const pfw_part *part)
{
    const ranking *self = context;
    pfw_cell best;

    if (!best_cell(self, part, &best) || pfw_cell_is_text(best))
        return 0;
    if (best == PFW_MISSING || is_left_out(self, part))
        return INT64_MIN;
    return self->request->order.items[0].is_descending ? best : -best;
}

static pfw_status take_whole(void *context, unsigned worker, const pfw_part *part, pfw_error *error)
{
    ranking *self = context;

    (void)worker;
    (void)error;
    self->left_out += part->entry->calls;
    return PFW_OK;
}

static pfw_status drop_aggregated(ranking *self, scratch *own, pfw_batch *rows, pfw_error *error)
{
    const pfw_aggregated *const *aggregated = NULL;
    uint64_t calls = 0;
    size_t kept = 0;

    PFW_TRY(pfw_batch_aggregated(rows, &aggregated, error));
    for (uint32_t row = 0; row < rows->count; row++) {
        if (aggregated[row])
            calls += (uint64_t)aggregated[row]->calls;
        else
            own->kept.items[kept++] = row;
    }
    self->left_out += calls;
    pfw_batch_keep(rows, own->kept.items, kept);
    return PFW_OK;
}

static bool copy_bar(ranking *self, scratch *own)
{
    pthread_mutex_lock(&self->lock);
    bool has_bar = self->bar;
    if (has_bar)
        memcpy(own->bar.items, self->bar, pfw_pile_width(&self->pile) * sizeof(pfw_cell));
    pthread_mutex_unlock(&self->lock);
    return has_bar;
}

/* Decides the rows that tie with the bar so far, by one more key. Returns how many still tie. */
static size_t break_ties(const pfw_texts *texts, pfw_sort_key key, const pfw_cell *cells,
                         scratch *own, size_t tied_count)
{
    pfw_cell bar = own->bar.items[key.cell];
    size_t still_tied = 0;

    for (size_t at = 0; at < tied_count; at++) {
        uint32_t row = own->tied.items[at];
        int order = pfw_cells_compare(texts, key, cells[row], bar);

        own->passes.items[row] = order < 0;
        own->tied.items[still_tied] = row;
        still_tied += order == 0;
    }
    return still_tied;
}

static pfw_status keep_passing(const ranking *self, scratch *own, pfw_batch *rows, pfw_error *error)
{
    uint64_t bar_address = (uint64_t)own->bar.items[pfw_pile_address_cell(&self->pile)];
    size_t tied_count = rows->count;
    size_t kept = 0;

    for (uint32_t row = 0; row < rows->count; row++)
        own->tied.items[row] = row;
    for (size_t at = 0; tied_count && at < self->request->order.count; at++) {
        pfw_sort_key key = self->request->order.items[at];
        const pfw_cell *cells = NULL;

        PFW_TRY(pfw_batch_cells(rows, key.cell, rows->pool, &cells, error));
        tied_count = break_ties(self->answer->texts, key, cells, own, tied_count);
    }
    const uint64_t *addresses = NULL;
    if (tied_count)
        PFW_TRY(pfw_batch_addresses(rows, &addresses, error));
    for (size_t at = 0; at < tied_count; at++) {
        if (addresses[own->tied.items[at]] > bar_address)
            break;
        own->passes.items[own->tied.items[at]] = true;
    }

    for (uint32_t row = 0; row < rows->count; row++) {
        own->kept.items[kept] = row;
        kept += own->passes.items[row];
    }
    pfw_batch_keep(rows, own->kept.items, kept);
    return PFW_OK;
}

static pfw_status fill_block(const pfw_pile *pile, pfw_batch *rows, const pfw_bytes *lines,
                             pfw_block *block, pfw_error *error)
{
    size_t width = pfw_pile_width(pile);
    size_t count = rows->count;
    const uint64_t *addresses;

    PFW_TRY(pfw_batch_addresses(rows, &addresses, error));
    for (size_t field = 0; field < pile->field_count; field++) {
        const pfw_cell *cells = NULL;

        PFW_TRY(pfw_batch_cells(rows, field, rows->pool, &cells, error));
        for (size_t row = 0; row < count; row++)
            block->cells[row * width + field] = cells[row];
    }
    for (size_t row = 0; row < count; row++) {
        block->cells[row * width + pfw_pile_address_cell(pile)] = (pfw_cell)addresses[row];
        if (lines)
            pfw_block_set_line(pile, block, row, lines[row]);
    }
    return PFW_OK;
}

/* Trims as soon as there can be a bar, and then each time the pile has grown by half. */
static bool trim_if_due(ranking *self)
{
    uint64_t limit = self->request->limit;
    pfw_ordering ordering = pfw_answer_ordering(self->answer);

    if (self->pile.row_count < limit || (self->bar && self->pile.row_count - limit <= limit / 2))
        return true;

    ordering.threads = 1;
    self->bar = pfw_pile_trim(&self->pile, &ordering, limit);
    if (self->bar)
        self->bar_leader = self->bar[ordering.keys[0].cell];
    return self->bar;
}

/* Takes the block. */
static pfw_status add_block(ranking *self, pfw_block *block, pfw_error *error)
{
    pthread_mutex_lock(&self->lock);
    bool is_added = pfw_pile_add(&self->pile, block) && trim_if_due(self);
    pthread_mutex_unlock(&self->lock);
    return is_added ? PFW_OK : pfw_fail_memory(error);
}

static pfw_status set_aside(ranking *self, scratch *own, pfw_batch *rows, pfw_error *error)
{
    const pfw_bytes *lines = NULL;
    size_t text_bytes = 0;

    if (self->pile.has_lines)
        PFW_TRY(pfw_batch_lines(rows, &lines, error));
    for (size_t row = 0; lines && row < rows->count; row++)
        text_bytes += lines[row].length;

    pfw_arena *arena = self->request->query->limited ? NULL : &own->blocks;
    pfw_block *block = pfw_block_open(&self->pile, arena, rows->count, text_bytes);
    if (!block)
        return pfw_fail_memory(error);

    pfw_status status = fill_block(&self->pile, rows, lines, block, error);
    if (status == PFW_OK)
        return add_block(self, block, error);
    pfw_block_close(block);
    return status;
}

static pfw_status take_rows(void *context, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    ranking *self = context;
    scratch *own = &self->scratches[task->worker];

    if (!PFW_RESERVE(own->bar, pfw_pile_width(&self->pile)) ||
        !PFW_RESERVE(own->kept, rows->count) || !PFW_RESERVE(own->tied, rows->count) ||
        !PFW_RESERVE(own->passes, rows->count))
        return pfw_fail_memory(error);

    if (self->needs_single_calls && rows->has_aggregated)
        PFW_TRY(drop_aggregated(self, own, rows, error));
    if (rows->count && copy_bar(self, own))
        PFW_TRY(keep_passing(self, own, rows, error));
    return rows->count ? set_aside(self, own, rows, error) : PFW_OK;
}

static bool ranks_single_calls(const pfw_request *request)
{
    for (size_t at = 0; at < request->order.count; at++) {
        pfw_field_id field = request->fields.items[request->order.items[at].cell].id;

        if (field == PFW_FIELD_DUR || field == PFW_FIELD_END)
            return true;
    }
    return false;
}

static pfw_status collect(ranking *self, pfw_error *error)
{
    pfw_answer *answer = self->answer;
    pfw_consumer consumer = {.need = judge,
                             .priority = answer->request->query->limited ? promise : NULL,
                             .take_summary = take_whole,
                             .take_batch = take_rows,
                             .context = self};
    pfw_status status = pfw_answer_scan(answer, &consumer, error);

    answer->stats.left_out += self->left_out;
    return status;
}

static pfw_status collect_from_peers(ranking *self, pfw_error *error)
{
    pfw_status status;

    while ((status = pfw_sharing_pull(self->answer, &self->pile, error)) == PFW_OK)
        if (!trim_if_due(self))
            return pfw_fail_memory(error);
    return status == PFW_END ? PFW_OK : status;
}

static pfw_status deliver(pfw_answer *answer, pfw_pile *pile, pfw_error *error)
{
    pfw_ordering ordering = pfw_answer_ordering(answer);
    pfw_pair *items = pfw_pile_sort(pile, &ordering, answer->request->limit);
    pfw_ordered_rows rows = {
        .items = items, .count = pile->row_count, .line_cell = pfw_pile_line_cell(pile)};
    pfw_status status = items ? pfw_answer_deliver(answer, rows, error) : pfw_fail_memory(error);

    free(items);
    return status;
}

static void release(ranking *self)
{
    pfw_pile_free(&self->pile);
    for (unsigned worker = 0; self->scratches && worker < self->answer->threads; worker++) {
        scratch *own = &self->scratches[worker];

        free(own->bar.items);
        free(own->kept.items);
        free(own->tied.items);
        free(own->passes.items);
        pfw_arena_free(&own->blocks);
    }
    free(self->scratches);
}

pfw_status pfw_answer_rank(pfw_answer *answer, pfw_error *error)
{
    const pfw_request *request = answer->request;
    ranking self = {.answer = answer,
                    .request = request,
                    .needs_single_calls = ranks_single_calls(request),
                    .scratches = calloc(answer->threads, sizeof(scratch)),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .pile = pfw_answer_pile(answer),
                    .bar_leader = PFW_MISSING};
    pfw_status status = self.scratches ? collect(&self, error) : pfw_fail_memory(error);

    if (status == PFW_OK)
        status = collect_from_peers(&self, error);
    if (status == PFW_OK)
        status = deliver(answer, &self.pile, error);
    release(&self);
    return status;
}
