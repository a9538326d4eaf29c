/* Events in the run's order, in flat memory. A chunk claims its rows' places in one gate, before
 * anything is inflated for it, renders them beside other chunks, and emits them in the next. */
#include "exec/sharing.h"

enum {
    CLAIM_GATE,
    EMIT_GATE
};

typedef PFW_ARRAY(uint32_t) positions;

typedef struct {
    pfw_answer *answer;
    uint64_t sent_before; /* by an earlier try */
    uint64_t claimed;
    positions *kept; /* for each worker */
} stream;

static pfw_status keep_range(pfw_batch *rows, positions *kept, size_t first, size_t count,
                             pfw_error *error)
{
    if (count == rows->count)
        return PFW_OK;
    if (!PFW_RESERVE(*kept, count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < count; at++)
        kept->items[at] = (uint32_t)(first + at);
    pfw_batch_keep(rows, kept->items, count);
    return PFW_OK;
}

static pfw_status fill(const pfw_request *request, pfw_batch *rows, pfw_table *batch,
                       pfw_error *error)
{
    const pfw_bytes *lines = NULL;

    for (size_t column = 0; column < batch->column_count; column++) {
        const pfw_cell *cells = NULL;

        PFW_TRY(pfw_batch_cells(rows, request->shown.items[column], rows->pool, &cells, error));
        batch->columns[column].cells = (pfw_cell *)cells;
    }
    if (request->query->lines)
        PFW_TRY(pfw_batch_lines(rows, &lines, error));
    batch->lines = (pfw_bytes *)lines;
    return PFW_OK;
}

static pfw_status take_rows(void *context, const pfw_task *task, pfw_batch *rows, pfw_error *error)
{
    stream *self = context;
    const pfw_request *request = self->answer->request;

    PFW_TRY(pfw_gate_enter(task, CLAIM_GATE));
    uint64_t first = self->claimed;
    if (first >= request->limit)
        return PFW_END;
    uint64_t end = first + PFW_MIN(rows->count, request->limit - first);
    self->claimed = end;
    pfw_gate_leave(task, CLAIM_GATE);

    uint64_t first_new = PFW_MIN(PFW_MAX(first, self->sent_before), end);
    pfw_table batch = pfw_answer_batch(self->answer, task->worker, first_new, end - first_new);

    if (batch.row_count) {
        PFW_TRY(
            keep_range(rows, &self->kept[task->worker], first_new - first, batch.row_count, error));
        PFW_TRY(fill(request, rows, &batch, error));
    }
    PFW_TRY(pfw_answer_send(self->answer, task, EMIT_GATE, &batch, error));
    return end == request->limit ? PFW_END : PFW_OK;
}

/* Each block was a batch, and stays one: where a gzip member or a split file ends depends on it. */
static pfw_status deliver_blocks(pfw_answer *answer, pfw_pile *pile, uint64_t first_row,
                                 pfw_error *error)
{
    size_t *ends = calloc(pile->blocks.count + 1, sizeof *ends);
    pfw_pair *items = pfw_pile_sort(pile, &(pfw_ordering){.threads = 1}, pile->row_count);
    pfw_ordered_rows rows = {items, pile->row_count,   first_row, pfw_pile_line_cell(pile),
                             ends,  pile->blocks.count};

    for (size_t at = 0, end = 0; ends && at < pile->blocks.count; at++) {
        end += ((const pfw_block *)pile->blocks.items[at].item)->row_count;
        ends[at] = end;
    }

    pfw_status status =
        ends && items ? pfw_answer_deliver(answer, rows, error) : pfw_fail_memory(error);
    free(ends);
    free(items);
    return status;
}

static pfw_status follow_with_peers(pfw_answer *answer, uint64_t next_row, pfw_error *error)
{
    pfw_status status = PFW_OK;

    while (status == PFW_OK && !answer->has_sink_stopped && next_row < answer->request->limit) {
        pfw_pile pile = pfw_answer_pile(answer);

        status = pfw_sharing_pull(answer, &pile, error);
        if (status == PFW_OK)
            status = deliver_blocks(answer, &pile, next_row, error);
        next_row += pile.row_count;
        pfw_pile_free(&pile);
    }
    return status;
}

pfw_status pfw_answer_stream(pfw_answer *answer, pfw_error *error)
{
    stream self = {.answer = answer, .sent_before = answer->stats.rows};
    pfw_consumer consumer = {.is_ordered = true, .take_batch = take_rows, .context = &self};

    PFW_TRY(pfw_answer_begin(answer, error));
    if (!answer->request->limit)
        return PFW_OK;

    self.kept = calloc(answer->threads, sizeof *self.kept);
    if (!self.kept)
        return pfw_fail_memory(error);

    pfw_status status = pfw_answer_scan(answer, &consumer, error);
    for (unsigned worker = 0; worker < answer->threads; worker++)
        free(self.kept[worker].items);
    free(self.kept);
    return status == PFW_OK ? follow_with_peers(answer, self.claimed, error) : status;
}
