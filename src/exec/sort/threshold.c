#include "exec/sort/threshold.h"

/* One worker's copy, so that a batch takes no lock. */
typedef struct {
    size_t version;
    pfw_sort_buffer *row;
    pfw_sort_value *values;
    pfw_arena storage;
} local_copy;

struct pfw_threshold {
    const pfw_execution *execution;
    pfw_sort_layout *layout;
    atomic_size_t version;      /* 0 until it is set */
    _Atomic pfw_cell first_key; /* as in a pfw_table; missing, which excludes nothing, until set */
    pthread_mutex_t lock;       /* over the row */
    pfw_sort_buffer *row;
    local_copy copies[];
};

/* The rows of a batch that have not lost yet. */
typedef struct {
    uint32_t *positions; /* ascending */
    bool *has_won;       /* else it ties so far */
    size_t count;
    size_t tied_count;
} candidates;

pfw_threshold *pfw_threshold_open(const pfw_execution *execution, pfw_sort_layout *layout)
{
    pfw_threshold *self = calloc(1, sizeof *self + execution->threads * sizeof(local_copy));

    if (!self)
        return NULL;
    self->execution = execution;
    self->layout = layout;
    self->first_key = PFW_MISSING;
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void pfw_threshold_close(pfw_threshold *self)
{
    if (!self)
        return;
    for (unsigned worker = 0; worker < self->execution->threads; worker++) {
        pfw_sort_buffer_close(self->copies[worker].row);
        pfw_arena_free(&self->copies[worker].storage);
    }
    pfw_sort_buffer_close(self->row);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bool pfw_threshold_is_set(const pfw_threshold *self)
{
    return self->version;
}

static pfw_status copy_last_row(const pfw_sort_buffer *from, pfw_sort_buffer **to, pfw_error *error)
{
    uint64_t last = from->count - 1;
    pfw_sort_rows rows = pfw_sort_buffer_rows(from, &last, 1);

    if (!*to && !(*to = pfw_sort_buffer_open(from->layout)))
        return pfw_fail_memory(error);
    pfw_sort_buffer_clear(*to);
    rows.is_keys_only = true;
    return pfw_sort_buffer_append(*to, rows, error);
}

pfw_status pfw_threshold_set(pfw_threshold *self, const pfw_sort_buffer *rows, pfw_error *error)
{
    pfw_sort_buffer *row = NULL;
    pfw_status status = copy_last_row(rows, &row, error);
    pfw_cell first_key;

    if (status == PFW_OK)
        status = pfw_vector_intern(&row->vectors[self->layout->keys[0].column], 1,
                                   self->execution->run->texts, &first_key, error);
    if (status != PFW_OK) {
        pfw_sort_buffer_close(row);
        return status;
    }

    pthread_mutex_lock(&self->lock);
    pfw_sort_buffer_close(self->row);
    self->row = row;
    self->first_key = first_key;
    self->version++;
    pthread_mutex_unlock(&self->lock);
    return PFW_OK;
}

static pfw_sort_value value_in_pool(const pfw_threshold *self, pfw_cell cell)
{
    pfw_sort_value value = {.cell = cell};

    /* A tiny negative real has the bits of a text. */
    if (pfw_cell_is_text(cell) &&
        !pfw_type_is_real(self->layout->columns[self->layout->keys[0].column].type))
        value.text = pfw_texts_get(self->execution->run->texts, cell);
    return value;
}

bool pfw_threshold_excludes(const pfw_threshold *self, pfw_cell cell)
{
    pfw_order_key key = self->layout->keys[0];
    pfw_sort_value value = value_in_pool(self, cell);
    pfw_sort_value last = value_in_pool(self, self->first_key);

    return pfw_sort_compare(self->layout->columns[key.column].type, key.is_descending, &value,
                            &last) > 0;
}

static pfw_status refresh_copy(pfw_threshold *self, local_copy *copy, pfw_error *error)
{
    pthread_mutex_lock(&self->lock);
    copy->version = self->version;
    pfw_status status = copy_last_row(self->row, &copy->row, error);
    pthread_mutex_unlock(&self->lock);
    PFW_TRY(status);

    pfw_arena_clear(&copy->storage);
    copy->values = pfw_arena_room(&copy->storage, self->layout->key_count, sizeof *copy->values);
    if (!copy->values)
        return pfw_fail_memory(error);
    return pfw_sort_key_values(copy->row, 0, &copy->storage, copy->values, error);
}

/* A range of integers, outside which all of a vector's numbers come after the value. */
static pfw_bounds reaching_cells(pfw_type type, bool is_descending, const pfw_vector *vector,
                                 const pfw_sort_value *value)
{
    const pfw_bounds all = {INT64_MIN, INT64_MAX};
    pfw_wide edge = value->cell;
    pfw_decimal number;
    bool is_exact;

    /* Reals from 0 up are in the order of their cells, and negative ones have lower cells. */
    if (pfw_type_is_real(type) && value->cell >= 0)
        return is_descending ? (pfw_bounds){value->cell, INT64_MAX}
                             : (pfw_bounds){PFW_FIRST_TEXT, value->cell};
    if (pfw_type_is_real(type) || type == PFW_TYPE_TEXT || value->cell == PFW_MISSING)
        return all;
    if ((vector->scale != value->scale || pfw_cell_is_text(value->cell)) &&
        !(pfw_sort_value_number(type, value, &number) &&
          pfw_decimal_floor(number, vector->scale, &edge, &is_exact)))
        return all;

    edge = PFW_MAX(PFW_MIN(edge, INT64_MAX), PFW_LEAST_INTEGER);
    return is_descending ? (pfw_bounds){(int64_t)edge, INT64_MAX}
                         : (pfw_bounds){PFW_LEAST_INTEGER, (int64_t)edge};
}

static bool may_reach(pfw_cell cell, pfw_bounds cells)
{
    return (cell >= cells.least && cell <= cells.most) || pfw_cell_is_text(cell);
}

/* Most rows lose on the first key, and are never entered. */
static void enter_rows(candidates *rows, const pfw_vector *vector, size_t count, pfw_bounds cells)
{
    size_t entered = 0;

    if (vector->is_constant && !may_reach(vector->cells[0], cells))
        count = 0;
    for (uint32_t row = 0; row < count; row++) {
        if (may_reach(pfw_vector_cell(vector, row), cells))
            rows->positions[entered++] = row;
    }
    memset(rows->has_won, false, entered);
    rows->count = rows->tied_count = entered;
}

/* Decides the rows that tie so far by one more key. */
static pfw_status break_ties(candidates *rows, pfw_type type, bool is_descending,
                             const pfw_vector *vector, const pfw_sort_value *last,
                             pfw_arena *storage, pfw_error *error)
{
    pfw_sort_value value = {.cell = PFW_MISSING};
    int order = pfw_sort_compare(type, is_descending, &value, last);
    size_t kept = 0;

    rows->tied_count = 0;
    for (size_t at = 0; at < rows->count; at++) {
        pfw_cell cell = pfw_vector_cell(vector, rows->positions[at]);
        bool is_tied = !rows->has_won[at];

        if (is_tied && cell != value.cell) {
            PFW_TRY(pfw_sort_value_of(vector, cell, storage, &value, error));
            order = pfw_sort_compare(type, is_descending, &value, last);
        }
        rows->positions[kept] = rows->positions[at];
        rows->has_won[kept] = !is_tied || order < 0;
        rows->tied_count += is_tied && order == 0;
        kept += !is_tied || order <= 0;
    }
    rows->count = kept;
    return PFW_OK;
}

pfw_status pfw_threshold_filter(pfw_threshold *self, unsigned worker, pfw_batch *batch,
                                pfw_column_loader *load, void *context, pfw_error *error)
{
    local_copy *copy = &self->copies[worker];
    candidates rows = {.tied_count = batch->count};

    if (!self->version)
        return PFW_OK;
    if (copy->version != self->version)
        PFW_TRY(refresh_copy(self, copy, error));
    if (!PFW_BATCH_ROOM(batch, rows.positions, batch->count) ||
        !PFW_BATCH_ROOM(batch, rows.has_won, batch->count))
        return pfw_fail_memory(error);

    for (size_t at = 0; rows.tied_count && at < self->layout->key_count; at++) {
        pfw_order_key key = self->layout->keys[at];
        pfw_type type = self->layout->columns[key.column].type;
        pfw_vector vector;

        PFW_TRY(load(context, batch, key.column, &vector, error));
        if (at == 0)
            enter_rows(&rows, &vector, batch->count,
                       reaching_cells(type, key.is_descending, &vector, &copy->values[0]));
        PFW_TRY(break_ties(&rows, type, key.is_descending, &vector, &copy->values[at],
                           batch->scratch, error));
    }
    if (rows.count < batch->count)
        pfw_batch_keep(batch, rows.positions, rows.count);
    return PFW_OK;
}
