/* A projection computes nothing itself: its batch evaluates a column when that is asked for. */
#include "exec/streaming.h"

typedef struct {
    pfw_operator base;
    const pfw_value *values;
} projection;

typedef struct {
    pfw_batch batch;
    pfw_batch *input;
    const pfw_value *values;
} projected_batch;

static pfw_batch *input_of(pfw_batch *batch)
{
    return ((projected_batch *)batch)->input;
}

static pfw_status load_vector(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    const projected_batch *self = (projected_batch *)batch;

    return pfw_value_evaluate(&self->values[column], self->input, vector, error);
}

static void keep(pfw_batch *batch, const uint32_t *positions, size_t count)
{
    pfw_batch_keep(input_of(batch), positions, count);
    batch->count = count;
    batch->weights = input_of(batch)->weights;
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
    const pfw_batch_methods methods = {.vector = load_vector,
                                       .keep = keep,
                                       .lines = has->lines ? load_lines : NULL,
                                       .addresses = has->addresses ? load_addresses : NULL,
                                       .parts = has->parts ? load_parts : NULL,
                                       .aggregated = has->aggregated ? load_aggregated : NULL};
    projected_batch output = {*input, input, ((projection *)base)->values};

    output.batch.methods = &methods;
    return base->next->methods->push(base->next, task, &output.batch, error);
}

pfw_operator *pfw_project_open(const pfw_execution *execution, const pfw_value *values,
                               pfw_schema output)
{
    static const pfw_operator_methods methods = {.push = push, .close = pfw_operator_free};
    projection *self = malloc(sizeof *self);

    if (!self)
        return NULL;
    *self = (projection){{&methods, execution, output, .is_rowwise = true}, values};
    return &self->base;
}
