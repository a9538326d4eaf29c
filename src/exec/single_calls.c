/* Drops the aggregated rows that cannot answer, because only single calls could. */
#include <stdatomic.h>

#include "exec/streaming.h"

typedef struct {
    pfw_operator base;
    pfw_single_calls rule;
    pfw_cell aggregated; /* that kind, in the run's pool */
    atomic_uint_least64_t left_out;
} row_dropper;

static pfw_status mark_unknown(const pfw_single_calls *rule, pfw_batch *batch, bool *is_unknown,
                               pfw_error *error)
{
    memset(is_unknown, !rule->marker_count, batch->count);
    for (size_t at = 0; at < rule->marker_count; at++) {
        pfw_vector vector;

        PFW_TRY(pfw_batch_vector(batch, rule->markers[at], &vector, error));
        for (size_t row = 0; row < batch->count; row++)
            is_unknown[row] |= pfw_vector_cell(&vector, row) != PFW_MISSING;
    }
    return PFW_OK;
}

static pfw_status drop_unknown(row_dropper *self, pfw_batch *batch, pfw_error *error)
{
    const pfw_cell *kinds;
    pfw_vector calls;
    bool *is_unknown;
    uint32_t *kept;
    uint64_t left_out = 0;
    size_t count = 0;

    if (!PFW_BATCH_ROOM(batch, is_unknown, batch->count) ||
        !PFW_BATCH_ROOM(batch, kept, batch->count))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_batch_cells(batch, self->rule.kind_column, batch->pool, &kinds, error));
    PFW_TRY(pfw_batch_vector(batch, self->rule.calls_column, &calls, error));
    PFW_TRY(mark_unknown(&self->rule, batch, is_unknown, error));

    for (uint32_t row = 0; row < batch->count; row++) {
        if (kinds[row] == self->aggregated && is_unknown[row])
            left_out += (uint64_t)pfw_vector_cell(&calls, row);
        else
            kept[count++] = row;
    }
    self->left_out += left_out;
    if (count < batch->count)
        pfw_batch_keep(batch, kept, count);
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    /* Only the scan's batches, which have parts, say whether they hold such a row. */
    if (batch->count && (batch->has_aggregated || !batch->parts))
        PFW_TRY(drop_unknown((row_dropper *)base, batch, error));
    if (!batch->count && !base->wants_order)
        return PFW_OK;
    return base->next->methods->push(base->next, task, batch, error);
}

/* A rank that saves its state does not finish every operator, so the count is handed over here. */
static void close_dropper(pfw_operator *base)
{
    base->execution->stats->left_out += ((row_dropper *)base)->left_out;
    free(base);
}

pfw_operator *pfw_single_calls_open(const pfw_execution *execution, pfw_schema input,
                                    pfw_single_calls rule)
{
    static const pfw_operator_methods methods = {.push = push, .close = close_dropper};
    pfw_cell aggregated = pfw_texts_add(pfw_run_texts(execution->run), PFW_LITERAL("aggregated"));
    row_dropper *self = aggregated == PFW_MISSING ? NULL : malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (row_dropper){{&methods, execution, input, .is_rowwise = true}, rule, aggregated, 0};
    return &self->base;
}
