#include "exec/aggregate/vectors.h"

typedef struct {
    pfw_batch batch;
    const pfw_vector *vectors;
    size_t width;
} vector_batch;

static pfw_status get_vector(pfw_batch *batch, size_t column, pfw_vector *vector, pfw_error *error)
{
    (void)error;
    *vector = ((const vector_batch *)batch)->vectors[column];
    return PFW_OK;
}

static void keep_rows(pfw_batch *batch, const uint32_t *positions, size_t count)
{
    const vector_batch *self = (const vector_batch *)batch;

    for (size_t column = 0; column < self->width; column++) {
        pfw_cell *cells = (pfw_cell *)self->vectors[column].cells;

        for (size_t row = 0; row < count; row++)
            cells[row] = cells[positions[row]];
    }
    batch->count = count;
}

pfw_status pfw_push_vectors(pfw_operator *into, const pfw_task *task, const pfw_vector *vectors,
                            size_t width, size_t count, pfw_arena *scratch, pfw_error *error)
{
    static const pfw_batch_methods methods = {.vector = get_vector, .keep = keep_rows};
    vector_batch self = {{.methods = &methods,
                          .count = count,
                          .pool = into->execution->run->texts,
                          .scratch = scratch},
                         vectors,
                         width};

    return into->methods->push(into, task, &self.batch, error);
}

pfw_vector pfw_measured_vector(const pfw_cell *cells, size_t count, const pfw_text_list *texts)
{
    pfw_vector vector = {.cells = cells, .numbers = PFW_NO_BOUNDS, .texts = texts};

    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = cells[row];

        if (pfw_cell_is_integer(cell)) {
            vector.numbers.least = PFW_MIN(vector.numbers.least, cell);
            vector.numbers.most = PFW_MAX(vector.numbers.most, cell);
        } else {
            vector.kinds |= cell == PFW_MISSING ? PFW_CELLS_MISSING : PFW_CELLS_TEXTS;
        }
    }
    vector.kinds |= vector.numbers.least <= vector.numbers.most ? PFW_CELLS_NUMBERS : 0;
    return vector;
}
