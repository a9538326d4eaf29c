#include "exec/per_value.h"

#include <pthread.h>

#include "exec/field_statistics.h"

static pfw_status load_comparable(const pfw_per_value *per, size_t column, pfw_batch *batch,
                                  pfw_vector *vector, pfw_error *error)
{
    size_t count = batch->count;
    pfw_cell *cells;

    PFW_TRY(pfw_batch_vector(batch, column, vector, error));
    if (!vector->scale &&
        (!(vector->kinds & PFW_CELLS_TEXTS) || (per->is_of_events && vector->texts->is_lasting)))
        return PFW_OK;

    count = vector->is_constant ? 1 : count;
    if (!PFW_BATCH_ROOM(batch, cells, count))
        return pfw_fail_memory(error);
    PFW_TRY(pfw_vector_intern(vector, count, batch->pool, cells, error));
    vector->cells = cells;
    return PFW_OK;
}

pfw_status pfw_values_of_rows(const pfw_per_value *per, pfw_batch *batch, pfw_row_values *values,
                              pfw_error *error)
{
    const pfw_cell **columns =
        (const pfw_cell **)pfw_arena_room(batch->scratch, per->column_count, sizeof(void *));
    pfw_vector *vectors;

    if (!columns || !PFW_BATCH_ROOM(batch, vectors, per->column_count))
        return pfw_fail_memory(error);
    *values = (pfw_row_values){columns, 1};
    for (size_t at = 0; at < per->column_count; at++) {
        PFW_TRY(load_comparable(per, per->columns[at], batch, &vectors[at], error));
        columns[at] = vectors[at].cells;
        values->count = vectors[at].is_constant ? values->count : batch->count;
    }

    for (size_t at = 0; values->count > 1 && at < per->column_count; at++) {
        pfw_cell *cells;

        if (!vectors[at].is_constant)
            continue;
        if (!PFW_BATCH_ROOM(batch, cells, values->count))
            return pfw_fail_memory(error);
        for (size_t row = 0; row < values->count; row++)
            cells[row] = vectors[at].cells[0];
        columns[at] = cells;
    }
    return PFW_OK;
}

uint32_t pfw_value_of_part(const pfw_per_value *per, const pfw_operator *reader,
                           const pfw_part *part, pfw_key_table *values)
{
    pfw_cell cells[PFW_MOST_PRUNING_COLUMNS];

    if (per->column_count > PFW_MOST_PRUNING_COLUMNS)
        return PFW_NO_ID;
    for (size_t at = 0; at < per->column_count; at++) {
        pfw_field_statistics statistics;

        pfw_statistics_of_part(part, reader->output.items[per->columns[at]].field,
                               pfw_origin_or_zero(reader->execution), &statistics);
        if (!(statistics.known & PFW_HAS_VALUE))
            return PFW_NO_ID;
        cells[at] = statistics.value;
    }
    return pfw_key_table_add(values, cells);
}

typedef struct {
    pfw_operator base;
    pfw_per_value per;
    unsigned gate;
    pthread_mutex_t lock; /* over the rest, which the scan asks about from outside the gate */
    pfw_key_table values;
    PFW_ARRAY(uint64_t) counts; /* by value, of the rows that passed */
} limiter;

/* Lists the rows that pass in place of the ids. False if memory is short. */
static bool count_rows(limiter *self, pfw_row_values values, uint32_t *ids, size_t *count)
{
    size_t row_count = *count;

    if (!pfw_key_table_add_many(&self->values, values.columns, values.count, ids) ||
        !PFW_EXTEND(self->counts, self->values.count))
        return false;

    uint32_t first_id = ids[0];

    *count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        uint64_t *passed = &self->counts.items[values.count == 1 ? first_id : ids[row]];

        if (*passed < self->per.limit) {
            ++*passed;
            ids[(*count)++] = row;
        }
    }
    return true;
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *batch, pfw_error *error)
{
    limiter *self = (limiter *)base;
    size_t count = batch->count;
    pfw_row_values values = {0};
    uint32_t *kept = NULL;

    if (!self->per.limit)
        return PFW_END;
    if (count && !PFW_BATCH_ROOM(batch, kept, count))
        return pfw_fail_memory(error);
    if (count)
        PFW_TRY(pfw_values_of_rows(&self->per, batch, &values, error));

    PFW_TRY(pfw_gate_enter(task, self->gate));
    pthread_mutex_lock(&self->lock);
    bool has_room = !count || count_rows(self, values, kept, &count);
    pthread_mutex_unlock(&self->lock);
    if (!has_room)
        return pfw_fail_memory(error);
    pfw_gate_leave(task, self->gate);

    if (count < batch->count)
        pfw_batch_keep(batch, kept, count);
    if (!count && !base->next->wants_order)
        return PFW_OK;
    return base->next->methods->push(base->next, task, batch, error);
}

/* The rows that have passed the gate all come before those of a part that is yet to be read. */
static pfw_need need(pfw_operator *base, const pfw_part *part)
{
    limiter *self = (limiter *)base;

    pthread_mutex_lock(&self->lock);
    uint32_t id = pfw_value_of_part(&self->per, base, part, &self->values);
    bool is_full = id < self->counts.count && self->counts.items[id] == self->per.limit;
    pthread_mutex_unlock(&self->lock);

    return is_full ? PFW_NEEDS_NOTHING : PFW_NEEDS_ROWS;
}

static void close_limiter(pfw_operator *base)
{
    limiter *self = (limiter *)base;

    pfw_key_table_free(&self->values);
    free(self->counts.items);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

pfw_operator *pfw_limit_per_open(const pfw_execution *execution, pfw_schema input,
                                 pfw_per_value per, unsigned gate)
{
    static const pfw_operator_methods methods = {
        .push = push, .close = close_limiter, .need = need};
    limiter *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (limiter){.base = {&methods, execution, input, .wants_order = true},
                      .per = per,
                      .gate = gate,
                      .values = pfw_value_table(&per),
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    return &self->base;
}
