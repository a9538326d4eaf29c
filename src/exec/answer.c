#include "exec/answer.h"

enum {
    BATCH_ROWS = 4096,
    PREFETCH_ROWS = 16,
    EMIT_GATE = 0,
};

/* Where a worker turns rows into columns. */
typedef struct {
    PFW_ARRAY(pfw_cell) cells;
    PFW_ARRAY(pfw_bytes) lines;
} batch_room;

typedef struct {
    pfw_answer *answer;
    pfw_ordered_rows rows;
    size_t first_new; /* of those rows, as is end */
    size_t end;
    batch_room *rooms;
} delivery;

pfw_answer pfw_answer_of(pfw_run *run, pfw_request *request, const pfw_sink *sink)
{
    return (pfw_answer){.run = run,
                        .request = request,
                        .sink = sink,
                        .texts = pfw_run_texts(run),
                        .threads = pfw_run_describe(run)->threads};
}

pfw_status pfw_answer_try(pfw_answer *answer, pfw_error *error)
{
    const pfw_request *request = answer->request;
    int64_t origin_ns = pfw_run_describe(answer->run)->origin_ns;

    answer->stats = (pfw_query_stats){.rows = answer->stats.rows};
    answer->origin_ns = origin_ns == PFW_MISSING ? 0 : origin_ns;
    if (request->is_grouped)
        return pfw_answer_group(answer, error);
    if (request->order.count && request->limit)
        return pfw_answer_rank(answer, error);
    return pfw_answer_stream(answer, error);
}

pfw_status pfw_answer_scan(pfw_answer *answer, pfw_consumer *consumer, pfw_error *error)
{
    consumer->traces = answer->peers ? &answer->traces : NULL;
    consumer->wants_lines = answer->request->query->lines;
    consumer->fields = answer->request->fields.items;
    consumer->field_count = answer->request->fields.count;
    return pfw_scan(answer->run, answer->request->query->selection, consumer, &answer->stats,
                    error);
}

pfw_table pfw_answer_batch(const pfw_answer *answer, unsigned worker, uint64_t first_row,
                           size_t row_count)
{
    size_t column_count = answer->request->shown.count;

    return (pfw_table){.columns = answer->columns + worker * column_count,
                       .column_count = column_count,
                       .row_count = row_count,
                       .texts = answer->texts,
                       .first_row = first_row};
}

static pfw_status from_sink(pfw_answer *answer, pfw_status status)
{
    if (status != PFW_OK && status != PFW_DAMAGED && status != PFW_CHANGED)
        __atomic_store_n(&answer->has_sink_stopped, true, __ATOMIC_RELAXED);
    return status;
}

pfw_status pfw_answer_begin(pfw_answer *answer, pfw_error *error)
{
    const pfw_request *request = answer->request;
    size_t shown_count = request->shown.count;

    if (answer->has_begun)
        return PFW_OK;
    answer->columns = calloc(answer->threads * shown_count + 1, sizeof *answer->columns);
    if (!answer->columns)
        return pfw_fail_memory(error);
    for (size_t at = 0; at < answer->threads * shown_count; at++)
        answer->columns[at] = request->columns.items[request->shown.items[at % shown_count]];

    pfw_table header = pfw_answer_batch(answer, 0, 0, 0);

    answer->has_begun = true;
    if (!answer->sink->begin)
        return PFW_OK;
    return from_sink(answer, answer->sink->begin(answer->sink->context, &header, error));
}

pfw_status pfw_answer_send(pfw_answer *answer, const pfw_task *task, unsigned gate,
                           const pfw_table *batch, pfw_error *error)
{
    const pfw_sink *sink = answer->sink;
    pfw_status status = PFW_OK;

    if (batch->row_count && sink->render)
        PFW_TRY(from_sink(answer, sink->render(sink->context, task->worker, batch, error)));

    PFW_TRY(pfw_gate_enter(task, gate));
    if (batch->row_count && sink->emit)
        status = from_sink(answer, sink->emit(sink->context, task->worker, batch, error));
    if (status == PFW_OK || status == PFW_END)
        answer->stats.rows += batch->row_count;
    if (status == PFW_OK)
        pfw_gate_leave(task, gate);
    return status;
}

static void transpose(const delivery *job, const pfw_pair *rows, pfw_table *batch, pfw_cell *cells)
{
    const size_t *shown = job->answer->request->shown.items;
    size_t count = batch->row_count;
    size_t column_count = batch->column_count;

    for (size_t row = 0; row < count; row++) {
        const pfw_cell *from = rows[row].item;

        if (row + PREFETCH_ROWS < count) {
            __builtin_prefetch(rows[row + PREFETCH_ROWS].item);
            __builtin_prefetch((const pfw_cell *)rows[row + PREFETCH_ROWS].item +
                               job->rows.line_cell);
        }
        for (size_t column = 0; column < column_count; column++)
            cells[column * count + row] = from[shown[column]];
        if (batch->lines)
            memcpy(&batch->lines[row], from + job->rows.line_cell, sizeof(pfw_bytes));
    }
    for (size_t column = 0; column < column_count; column++)
        batch->columns[column].cells = cells + column * count;
}

static size_t batch_start(const delivery *job, size_t batch)
{
    size_t start =
        job->rows.batch_ends && batch ? job->rows.batch_ends[batch - 1] : batch * BATCH_ROWS;

    return PFW_MIN(PFW_MAX(start, job->first_new), job->end);
}

static pfw_status deliver_batch(void *context, const pfw_task *task, pfw_error *error)
{
    const delivery *job = context;
    batch_room *room = &job->rooms[task->worker];
    size_t first = batch_start(job, task->item);
    pfw_table batch = pfw_answer_batch(job->answer, task->worker, job->rows.first_row + first,
                                       batch_start(job, task->item + 1) - first);

    PFW_TRY(pfw_run_check_cancelled(job->answer->run, error));
    if (!PFW_RESERVE(room->cells, batch.row_count * batch.column_count) ||
        !PFW_RESERVE(room->lines, batch.row_count))
        return pfw_fail_memory(error);

    if (job->answer->request->query->lines)
        batch.lines = room->lines.items;
    transpose(job, job->rows.items + first, &batch, room->cells.items);
    return pfw_answer_send(job->answer, task, EMIT_GATE, &batch, error);
}

pfw_status pfw_answer_deliver(pfw_answer *answer, pfw_ordered_rows rows, pfw_error *error)
{
    uint64_t sent = answer->stats.rows;
    uint64_t end = PFW_MIN(rows.first_row + rows.count, answer->request->limit);

    PFW_TRY(pfw_answer_begin(answer, error));
    if (sent >= end)
        return PFW_OK;

    delivery job = {answer, rows, sent - rows.first_row, end - rows.first_row, NULL};
    size_t batch_count =
        rows.batch_ends ? rows.batch_count : (job.end + BATCH_ROWS - 1) / BATCH_ROWS;

    job.rooms = calloc(answer->threads, sizeof *job.rooms);
    if (!job.rooms)
        return pfw_fail_memory(error);

    pfw_status status = pfw_parallel(answer->threads, batch_count, deliver_batch, &job, error);
    for (unsigned worker = 0; worker < answer->threads; worker++) {
        free(job.rooms[worker].cells.items);
        free(job.rooms[worker].lines.items);
    }
    free(job.rooms);
    return status;
}
