/* Passes on the first rows of ordered input, and then ends it. */
#include "exec/streaming.h"

typedef struct {
    pfw_operator base;
    uint64_t left;
    unsigned gate;
} limiter;

pfw_status pfw_batch_keep_range(pfw_batch *batch, size_t first, size_t count, pfw_error *error)
{
    uint32_t *positions;

    if (count == batch->count)
        return PFW_OK;
    if (!PFW_BATCH_ROOM(batch, positions, count))
        return pfw_fail_memory(error);

    for (size_t at = 0; at < count; at++)
        positions[at] = (uint32_t)(first + at);
    pfw_batch_keep(batch, positions, count);
    return PFW_OK;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    limiter *self = (limiter *)base;

    PFW_TRY(pfw_gate_enter(task, self->gate));
    if (!self->left)
        return PFW_END;

    size_t count = (size_t)PFW_MIN(batch->count, self->left);
    bool is_last = count == self->left;

    self->left -= count;
    pfw_gate_leave(task, self->gate);

    PFW_TRY(pfw_batch_keep_range(batch, 0, count, error));
    if (count || base->next->wants_order)
        PFW_TRY(base->next->methods->push(base->next, task, batch, error));
    return is_last ? PFW_END : PFW_OK;
}

pfw_operator *pfw_limit_open(const pfw_execution *execution, pfw_schema input, uint64_t limit,
                             unsigned gate)
{
    static const pfw_operator_methods methods = {.push = push, .close = pfw_operator_free};
    limiter *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (limiter){{&methods, execution, input, .wants_order = true}, limit, gate};
    return &self->base;
}
