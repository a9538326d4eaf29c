#include "scan/series_columns.h"

#include "model/run.h"
#include "scan/derived_columns.h"
#include "scan/shifted_times.h"

static pfw_status explain(const pfw_series_batch *self, pfw_status status, pfw_error *error)
{
    return pfw_extent_explain(self->view->head.extent, status, "column", error);
}

static pfw_status constant(const pfw_series_batch *self, pfw_cell cell, const pfw_text_list *texts,
                           pfw_vector *vector, pfw_error *error)
{
    pfw_cell *room = pfw_arena_room(self->batch.scratch, 1, sizeof *room);
    bool is_number = pfw_cell_is_integer(cell);

    if (!room)
        return pfw_fail_memory(error);
    *room = cell;
    *vector = (pfw_vector){.cells = room,
                           .is_constant = true,
                           .kinds = is_number             ? PFW_CELLS_NUMBERS
                                    : cell == PFW_MISSING ? PFW_CELLS_MISSING
                                                          : PFW_CELLS_TEXTS,
                           .numbers = is_number ? (pfw_bounds){cell, cell} : PFW_NO_BOUNDS,
                           .texts = texts};
    return PFW_OK;
}

/* The cell for each of the chunk's own numbers for the column's texts. */
static pfw_status read_map(const pfw_series_batch *self, const pfw_column_summary *stored,
                           size_t column, pfw_integers *cells, pfw_error *error)
{
    pfw_worker *worker = self->worker;
    const pfw_extent_files *files = &self->view->files;
    bool is_file = stored->id == PFW_COLUMN_FILE;

    *cells = self->chunk->file_cells;
    if (is_file && cells->values)
        return PFW_OK;
    PFW_TRY(pfw_worker_read_map(worker, self->view->head.extent, stored, column,
                                is_file ? files->count : (size_t)stored->texts.most + 1,
                                is_file ? &worker->storage : &worker->scratch, cells, error));

    for (size_t at = 0; at < cells->count; at++)
        cells->values[at] =
            is_file ? files->cells[cells->values[at]] : PFW_FIRST_TEXT + cells->values[at];
    if (is_file)
        self->chunk->file_cells = *cells;
    return PFW_OK;
}

static pfw_status read_values(const pfw_series_batch *self, const pfw_column_summary *stored,
                              size_t column, pfw_vector *vector, pfw_error *error)
{
    pfw_worker *worker = self->worker;
    pfw_column_decoder decoder = {worker->context->kernels, &worker->scratch};
    int64_t shift_ns = stored->id == PFW_COLUMN_TS ? self->series->part.series->shift_ns : 0;
    pfw_integers text_cells = {0};
    pfw_column_values values;
    pfw_bytes bytes;

    if (!(stored->flags & PFW_COLUMN_IS_STORED))
        return explain(self, PFW_DAMAGED, error);
    if (stored->flags & PFW_COLUMN_HAS_TEXTS && stored->flags & PFW_COLUMN_IS_MAPPED)
        PFW_TRY(read_map(self, stored, column, &text_cells, error));
    PFW_TRY(pfw_worker_read_values(worker, self->view->head.extent, stored, column, &bytes, error));
    PFW_TRY(explain(
        self,
        shift_ns ? pfw_shifted_starts_get(&decoder, stored, bytes, self->rows, shift_ns, &values)
                 : pfw_column_get(&decoder, stored, bytes, self->rows, text_cells, &values),
        error));

    vector->cells = values.cells;
    vector->scale = values.scale;
    vector->numbers = values.numbers;
    return PFW_OK;
}

static pfw_status take_counted(const pfw_series_batch *self, const pfw_column_summary *stored,
                               pfw_vector *vector, pfw_error *error)
{
    pfw_cell *files;

    vector->cells = self->counted;
    vector->numbers = stored->numbers;
    vector->numbers.least = PFW_MAX(vector->numbers.least, PFW_LEAST_INTEGER);
    if (stored->id != PFW_COLUMN_FILE)
        return PFW_OK;
    if (!PFW_BATCH_ROOM(&self->batch, files, self->rows))
        return pfw_fail_memory(error);
    for (size_t row = 0; row < self->rows; row++)
        files[row] = self->view->files.cells[pfw_text_number(self->counted[row])];
    vector->cells = files;
    return PFW_OK;
}

/* Finds the list of a column's texts, and checks that its bounds lie in that. */
static pfw_status find_texts(const pfw_series_batch *self, const pfw_column_summary *stored,
                             size_t column, const pfw_text_list **texts, pfw_error *error)
{
    pfw_extent_files *files = &self->view->files;
    size_t count = 0;

    if (stored->id >= PFW_COLUMN_FIRST_DERIVED) {
        *texts = self->worker->context->derived[column]->texts;
        return PFW_OK;
    }

    *texts = stored->id < PFW_COLUMN_FIRST_KEY ? NULL : self->view->columns[column].texts;
    if (stored->id == PFW_COLUMN_FILE) {
        PFW_TRY(pfw_extent_files_load(files, error));
        *texts = &files->context->paths->list;
        count = files->count;
    } else if (*texts) {
        count = (*texts)->count;
    }
    return explain(self, (uint64_t)stored->texts.most < count ? PFW_OK : PFW_DAMAGED, error);
}

static pfw_status read_column(const pfw_series_batch *self, uint32_t id, size_t column,
                              pfw_cell absent, pfw_vector *vector, pfw_error *error);

static pfw_status read_addresses(const pfw_series_batch *self, const uint64_t **addresses,
                                 pfw_error *error)
{
    pfw_series_batch whole = *self;

    whole.selected = NULL;
    whole.batch.count = self->rows;
    return pfw_batch_addresses(&whole.batch, addresses, error);
}

static pfw_status read_derived(const pfw_series_batch *self, const pfw_column_summary *summary,
                               size_t column, pfw_vector *vector, pfw_error *error)
{
    const pfw_derived_column *derived = self->worker->context->derived[column];
    pfw_derived_rows rows = {pfw_derived_node_of(self->view, &self->chunk->node, self->series),
                             self->rows, .kernels = self->worker->context->kernels};
    pfw_cell *cells;

    if (!PFW_BATCH_ROOM(&self->batch, cells, self->rows + PFW_INTEGER_STEP))
        return pfw_fail_memory(error);
    if (derived->wants_starts)
        PFW_TRY(read_column(self, PFW_COLUMN_TS, 0, PFW_MISSING, &rows.starts, error));
    if (derived->wants_addresses)
        PFW_TRY(read_addresses(self, &rows.addresses, error));
    PFW_TRY(derived->methods->read(derived, self->view->columns[column].derived_state, &rows, cells,
                                   error));

    vector->cells = cells;
    vector->numbers = summary->numbers;
    vector->numbers.least = PFW_MAX(vector->numbers.least, PFW_LEAST_INTEGER);
    return PFW_OK;
}

/* column matters only for an argument or a derived one. A column that is not there has the absent
 * cell. */
static pfw_status read_column(const pfw_series_batch *self, uint32_t id, size_t column,
                              pfw_cell absent, pfw_vector *vector, pfw_error *error)
{
    const pfw_column_summary *stored = pfw_summary_column(&self->series->summary, id);
    const pfw_text_list *texts = NULL;
    pfw_cell cell = absent;

    if (stored && stored->flags & PFW_COLUMN_HAS_TEXTS)
        PFW_TRY(find_texts(self, stored, column, &texts, error));
    if (!stored || pfw_column_is_constant(stored, &cell)) {
        bool is_file = stored && id == PFW_COLUMN_FILE;

        return constant(self, is_file ? self->view->files.cells[pfw_text_number(cell)] : cell,
                        texts, vector, error);
    }

    *vector =
        (pfw_vector){.kinds = (stored->flags & PFW_COLUMN_HAS_MISSING ? PFW_CELLS_MISSING : 0) |
                              (stored->flags & PFW_COLUMN_HAS_NUMBERS ? PFW_CELLS_NUMBERS : 0) |
                              (texts ? PFW_CELLS_TEXTS : 0),
                     .texts = texts};
    if (id >= PFW_COLUMN_FIRST_DERIVED && !(stored->flags & PFW_COLUMN_IS_STORED))
        return read_derived(self, stored, column, vector, error);
    return self->chunk ? read_values(self, stored, column, vector, error)
                       : take_counted(self, stored, vector, error);
}

/* Adds to a vector that nobody else has seen. Both hold only numbers. */
PFW_VECTORISED static void add_in_place(pfw_vector *into, const pfw_vector *more, size_t rows)
{
    pfw_cell *restrict cells = (pfw_cell *)into->cells;
    const pfw_cell *restrict added = more->cells;
    size_t count = into->is_constant ? 1 : rows;

    if (more->is_constant) {
        for (size_t row = 0; row < count; row++)
            cells[row] += *added;
    } else {
        for (size_t row = 0; row < count; row++)
            cells[row] += added[row];
    }
    into->numbers.least += more->numbers.least;
    into->numbers.most += more->numbers.most;
}

static pfw_status read_start(const pfw_series_batch *self, pfw_vector *vector, pfw_error *error)
{
    int64_t origin_ns = self->worker->context->run->index.facts.origin_ns;
    pfw_vector shift;

    PFW_TRY(read_column(self, PFW_COLUMN_TS, 0, PFW_MISSING, vector, error));
    PFW_TRY(constant(self, origin_ns == PFW_MISSING ? 0 : -origin_ns, NULL, &shift, error));
    add_in_place(vector, &shift, self->rows);
    return PFW_OK;
}

static pfw_status read_end(const pfw_series_batch *self, pfw_vector *vector, pfw_error *error)
{
    unsigned flags = self->series->part.series->flags;
    pfw_vector sides[2];

    if (flags & PFW_SERIES_AGGREGATED || !(flags & PFW_SERIES_HAS_DUR))
        return constant(self, PFW_MISSING, NULL, vector, error);
    PFW_TRY(read_column(self, PFW_COLUMN_TS, 0, PFW_MISSING, &sides[0], error));
    PFW_TRY(read_column(self, PFW_COLUMN_DUR, 0, PFW_MISSING, &sides[1], error));
    *vector = sides[sides[0].is_constant];
    add_in_place(vector, &sides[!sides[0].is_constant], self->rows);
    return PFW_OK;
}

pfw_status pfw_series_column(const pfw_series_batch *self, size_t column, pfw_vector *vector,
                             pfw_error *error)
{
    const pfw_scan_context *context = self->worker->context;
    pfw_field_id field = context->columns.items[column].id;

    if (field < PFW_FIELD_TID)
        return constant(self, self->series->part.series->cells[field], &context->pool, vector,
                        error);
    if (field == PFW_FIELD_START)
        return read_start(self, vector, error);
    if (field == PFW_FIELD_END)
        return read_end(self, vector, error);
    return read_column(self, self->view->columns[column].id, column,
                       field == PFW_FIELD_CALLS ? 1 : PFW_MISSING, vector, error);
}

pfw_status pfw_series_aggregated(const pfw_series_batch *self, pfw_aggregated **rows,
                                 pfw_error *error)
{
    if (!PFW_BATCH_ROOM(&self->batch, *rows, self->rows))
        return pfw_fail_memory(error);
    for (uint32_t id = PFW_COLUMN_CALLS; id <= PFW_COLUMN_SIZE_MOST; id++) {
        pfw_vector member;

        PFW_TRY(read_column(self, id, 0, 0, &member, error));
        for (size_t row = 0; row < self->rows; row++)
            *pfw_aggregated_member(&(*rows)[row], id - PFW_COLUMN_CALLS) =
                pfw_vector_cell(&member, row);
    }
    return PFW_OK;
}
