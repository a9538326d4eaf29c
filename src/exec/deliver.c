/* A batch claims its rows' places in one gate, before anything is inflated for it, is rendered
 * beside other batches, and is emitted in the next gate. */
#include "exec/streaming.h"

typedef struct {
    pfw_operator base;
    pfw_delivery *delivery;
    uint64_t limit;
    bool keeps_lines;
    uint64_t sent_before; /* by an earlier try */
    uint64_t claimed;
    bool has_columns;
    pfw_column columns[];
} deliverer;

static pfw_status from_sink(pfw_delivery *delivery, pfw_status status)
{
    if (status != PFW_OK && status != PFW_DAMAGED && status != PFW_CHANGED)
        delivery->has_stopped = true;
    return status;
}

static bool is_approximate(const pfw_plan_column *column)
{
    if (column->source)
        return column->is_approximate || is_approximate(column->source);
    for (size_t at = 0; at < column->operand_count; at++) {
        if (is_approximate(column->operands[at]))
            return true;
    }
    return column->is_approximate;
}

/* Not before the first push, since only then is it known which columns are approximate. */
static pfw_status begin(pfw_operator *base, pfw_error *error)
{
    deliverer *self = (deliverer *)base;
    const pfw_rows_sink *sink = self->delivery->sink;
    pfw_table header = {.columns = self->columns,
                        .column_count = base->output.count,
                        .texts = pfw_run_texts(base->execution->run)};

    if (self->has_columns)
        return PFW_OK;
    self->has_columns = true;
    for (size_t at = 0; at < header.column_count; at++) {
        const pfw_plan_column *column = &base->output.items[at];

        self->columns[at] = (pfw_column){column->name, column->type, is_approximate(column), NULL};
    }

    if (self->delivery->has_begun || !sink->begin)
        return PFW_OK;
    self->delivery->has_begun = true;
    return from_sink(self->delivery, sink->begin(sink->context, &header, error));
}

static pfw_status load(const deliverer *self, pfw_batch *batch, pfw_rows *rows, pfw_error *error)
{
    pfw_vector *vectors;

    if (!PFW_BATCH_ROOM(batch, vectors, rows->column_count))
        return pfw_fail_memory(error);
    for (size_t at = 0; at < rows->column_count; at++)
        PFW_TRY(pfw_batch_vector(batch, at, &vectors[at], error));
    rows->vectors = vectors;

    if (self->keeps_lines)
        return pfw_batch_lines(batch, &rows->lines, error);
    return PFW_OK;
}

/* Empty rows only pass the gate. */
static pfw_status send(pfw_delivery *delivery, const pfw_task *task, const pfw_rows *rows,
                       pfw_error *error)
{
    const pfw_rows_sink *sink = delivery->sink;
    pfw_status status = PFW_OK;

    if (rows->count && sink->render)
        PFW_TRY(from_sink(delivery, sink->render(sink->context, task->worker, rows, error)));

    PFW_TRY(pfw_gate_enter(task, PFW_EMIT_GATE));
    if (rows->count && sink->emit)
        status = from_sink(delivery, sink->emit(sink->context, task->worker, rows, error));
    if (status == PFW_OK || status == PFW_END)
        delivery->rows += rows->count;
    if (status == PFW_OK)
        pfw_gate_leave(task, PFW_EMIT_GATE);
    return status;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    deliverer *self = (deliverer *)base;

    PFW_TRY(pfw_gate_enter(task, PFW_CLAIM_GATE));
    PFW_TRY(begin(base, error));
    if (self->claimed == self->limit)
        return PFW_END;

    uint64_t first = self->claimed;
    uint64_t end = first + PFW_MIN(batch->count, self->limit - first);

    self->claimed = end;
    pfw_gate_leave(task, PFW_CLAIM_GATE);

    uint64_t first_new = PFW_MIN(PFW_MAX(first, self->sent_before), end);
    pfw_rows rows = {.columns = self->columns,
                     .column_count = base->output.count,
                     .count = end - first_new,
                     .first_row = first_new,
                     .pool = pfw_run_texts(base->execution->run)};

    if (rows.count) {
        PFW_TRY(pfw_batch_keep_range(batch, first_new - first, rows.count, error));
        PFW_TRY(load(self, batch, &rows, error));
    }
    PFW_TRY(send(self->delivery, task, &rows, error));
    return end == self->limit ? PFW_END : PFW_OK;
}

bool pfw_deliver_wants_more(const pfw_operator *base)
{
    const deliverer *self = (const deliverer *)base;

    return !self->delivery->has_stopped && self->claimed < self->limit;
}

pfw_operator *pfw_deliver_open(const pfw_execution *execution, pfw_schema input, uint64_t limit,
                               bool keeps_lines, pfw_delivery *delivery)
{
    static const pfw_operator_methods methods = {
        .push = push, .finish = begin, .close = pfw_operator_free};
    deliverer *self = malloc(sizeof *self + input.count * sizeof *self->columns);

    if (!self)
        return NULL;
    *self = (deliverer){.base = {&methods, execution, input, .wants_order = true},
                        .delivery = delivery,
                        .limit = limit,
                        .keeps_lines = keeps_lines,
                        .sent_before = delivery->rows};
    return &self->base;
}
