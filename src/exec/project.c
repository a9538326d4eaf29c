/* A projection computes nothing itself: its batch evaluates a column when that is asked for. */
#include "exec/streaming.h"

typedef struct {
    pfw_operator base;
    const pfw_value *values;
    size_t value_count; /* they are the last columns; those before them are the input's */
} projection;

typedef struct {
    pfw_batch batch;
    pfw_batch *input;
    const projection *maker;
    pfw_vector *computed; /* NULL in a projection. By value; without cells until it is evaluated */
} projected_batch;

static pfw_batch *input_of(pfw_batch *batch)
{
    return ((projected_batch *)batch)->input;
}

static pfw_status load_vector(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    const projected_batch *self = (projected_batch *)batch;

    return pfw_value_evaluate(&self->maker->values[column], self->input, vector, error);
}

/* Several aggregates and values may read one computed column, so it is kept. */
static pfw_status load_computed(pfw_batch *batch, size_t column, pfw_vector *vector,
                                pfw_error *error)
{
    const projected_batch *self = (projected_batch *)batch;
    size_t first = self->maker->base.output.count - self->maker->value_count;

    if (column < first)
        return pfw_batch_vector(self->input, column, vector, error);

    pfw_vector *kept = &self->computed[column - first];

    if (!kept->cells) {
        PFW_TRY(pfw_value_evaluate(&self->maker->values[column - first], batch, vector, error));
        *kept = *vector;
    }
    *vector = *kept;
    return PFW_OK;
}

static void keep(pfw_batch *batch, const uint32_t *positions, size_t count)
{
    projected_batch *self = (projected_batch *)batch;
    const pfw_batch_methods *methods = batch->methods;

    if (self->computed && count != batch->count)
        memset(self->computed, 0, self->maker->value_count * sizeof *self->computed);
    pfw_batch_keep(self->input, positions, count);
    *batch = *self->input;
    batch->methods = methods;
}

static pfw_status load_lines(pfw_batch *batch, const pfw_bytes **lines, pfw_error *error)
{
    return pfw_batch_lines(input_of(batch), lines, error);
}

static pfw_status load_addresses(pfw_batch *batch, const uint64_t **addresses, pfw_error *error)
{
    return pfw_batch_addresses(input_of(batch), addresses, error);
}

static pfw_status load_parts(pfw_batch *batch, const uint32_t **parts, pfw_error *error)
{
    return pfw_batch_parts(input_of(batch), parts, error);
}

static pfw_status load_aggregated(pfw_batch *batch, const pfw_aggregated *const **aggregated,
                                  pfw_error *error)
{
    return pfw_batch_aggregated(input_of(batch), aggregated, error);
}

static pfw_status push(pfw_operator *base, const pfw_task *task, pfw_batch *input, pfw_error *error)
{
    const pfw_batch_methods *has = input->methods;
    const pfw_batch_methods methods = {.vector =
                                           base->only_adds_columns ? load_computed : load_vector,
                                       .keep = keep,
                                       .lines = has->lines ? load_lines : NULL,
                                       .addresses = has->addresses ? load_addresses : NULL,
                                       .parts = has->parts ? load_parts : NULL,
                                       .aggregated = has->aggregated ? load_aggregated : NULL};
    projected_batch output = {*input, input, (projection *)base, NULL};

    output.batch.methods = &methods;
    if (base->only_adds_columns &&
        !(output.computed =
              pfw_arena_array(input->scratch, output.maker->value_count, sizeof(pfw_vector))))
        return pfw_fail_memory(error);
    return base->next->methods->push(base->next, task, &output.batch, error);
}

static void close_projection(pfw_operator *base)
{
    projection *self = (projection *)base;

    for (size_t at = 0; at < self->value_count; at++)
        pfw_value_release(&self->values[at]);
    free(self);
}

pfw_operator *pfw_project_open(const pfw_execution *execution, const pfw_value *values,
                               pfw_schema output)
{
    static const pfw_operator_methods methods = {.push = push, .close = close_projection};
    projection *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (projection){{&methods, execution, output, .is_rowwise = true}, values, output.count};
    return &self->base;
}

pfw_operator *pfw_compute_open(const pfw_execution *execution, const pfw_value *values,
                               size_t count, pfw_schema output)
{
    pfw_operator *base = pfw_project_open(execution, values, output);

    if (base) {
        base->only_adds_columns = true;
        ((projection *)base)->value_count = count;
    }
    return base;
}
