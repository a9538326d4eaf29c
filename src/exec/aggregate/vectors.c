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

/* With no branch, so that it can be vectorised. All other cells are below the numbers. */
PFW_VECTORISED static pfw_vector measure(const pfw_cell *cells, size_t count)
{
    pfw_bounds numbers = PFW_NO_BOUNDS;
    size_t missing = 0;
    size_t others = 0;

    for (size_t row = 0; row < count; row++) {
        pfw_cell cell = cells[row];
        int64_t is_other = -(int64_t)!pfw_cell_is_integer(cell); /* all ones or none */
        pfw_cell as_least = (cell & ~is_other) | (INT64_MAX & is_other);

        numbers.least = PFW_MIN(numbers.least, as_least);
        numbers.most = PFW_MAX(numbers.most, cell);
        missing += cell == PFW_MISSING;
        others -= (size_t)is_other;
    }
    return (pfw_vector){.cells = cells,
                        .kinds = (missing ? PFW_CELLS_MISSING : 0) |
                                 (others > missing ? PFW_CELLS_TEXTS : 0) |
                                 (count > others ? PFW_CELLS_NUMBERS : 0),
                        .numbers = count > others ? numbers : PFW_NO_BOUNDS};
}

pfw_vector pfw_measured_vector(const pfw_cell *cells, size_t count, const pfw_text_list *texts)
{
    pfw_vector vector = measure(cells, count);

    vector.texts = texts;
    return vector;
}
